/* Two restrict pointers point at one object. */
__attribute__((noinline)) int f(int *restrict a, int *restrict b) {
  *a = 1;
  *b = 2;
  return *a;
}
int x, *volatile p = &x;
int main(void) { return f(p, &x) != 2; }
