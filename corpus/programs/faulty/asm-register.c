/* The assembly overwrites r0 without saying so. */
__attribute__((noinline)) int f(int a) {
  __asm__ volatile("mov r0, #0");
  return a;
}
int main(void) { return f(3) != 3; }
