/* Compares the padding of structs, which an assignment need not copy. */
#include <string.h>
struct task { char state; int priority; };
__attribute__((noinline)) struct task make(int priority) {
  struct task t;
  memset(&t, 0x55, sizeof t);
  t.state = 1;
  t.priority = priority;
  return t;
}
int main(void) {
  struct task a = make(2), b, c;
  memset(&c, 0, sizeof c);
  b = a;
  b.state = 2;
  c = b;
  a.state = 2;
  return memcmp(&a, &c, sizeof a) != 0;
}
