/* Polls a variable that a handler sets, and that is not volatile. */
int ticked;
void SysTick_Handler(void) { ticked = 1; }
int main(void) {
  volatile unsigned *systick = (unsigned *)0xe000e010;
  systick[1] = 200;
  systick[0] = 7;
  for (int i = 0; i < 1000; i++) {
    if (ticked) return 0;
  }
  return 1;
}
