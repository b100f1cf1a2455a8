/* The assembly stores to memory without saying so. */
int x;
int main(void) {
  x = 1;
  __asm__ volatile("str %1, [%0]" ::"r"(&x), "r"(2));
  return x != 2;
}
