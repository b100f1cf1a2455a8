/* GCC never finishes compiling this at -O2: the arguments and the chain leave no register for the
   address of the tail call. */
unsigned (*volatile callee)(unsigned, unsigned, unsigned, unsigned);

unsigned f(unsigned a, unsigned b, unsigned c, unsigned d) {
  return __builtin_call_with_static_chain(callee(b, a, d, c), (void *)a);
}
