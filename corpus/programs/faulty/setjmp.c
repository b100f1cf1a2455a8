/* A local that is not volatile changes between setjmp and longjmp. */
#include <setjmp.h>
jmp_buf back;
__attribute__((noinline)) void leave(void) { longjmp(back, 1); }
int main(void) {
  int n = 0;
  if (setjmp(back)) return n != 1;
  n = 1;
  leave();
  return 2;
}
