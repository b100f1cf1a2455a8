/* Shifts by the width of the type. The core gives 0, and the optimiser assumes a rotation. */
volatile unsigned amount = 32;

int main(void) {
  const unsigned by = amount;
  return (1u << by) & 1 ? 0 : by < 32 ? 0 : (1u << by) == 0;
}
