/* Keeps the address of a local after its function has returned. */
int *kept;

static void remember(int value) {
  int local = value;
  kept = &local;
}

int main(void) {
  remember(7);
  return *kept != 7;
}
