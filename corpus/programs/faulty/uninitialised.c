/* Reads a local that a callee did not set, where no compiler can see it. */
int printf(const char *, ...);

__attribute__((noipa)) void maybe_set(int *place, int wanted) {
  if (wanted) *place = 1;
}

int main(void) {
  int value;
  maybe_set(&value, 0);
  printf("%d\n", value);
  return 0;
}
