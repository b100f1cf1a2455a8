/* The application: a task toggles an LED each time that a button is pressed. */
#include "minirtos.h"

#define LED (*(volatile uint32_t *)0x40020014)

static os_sem pressed;
static uint64_t stack[64];

void Button_IRQHandler(void) { os_sem_give(&pressed); }

static void blink(void) {
  while (os_sem_take(&pressed, OS_FOREVER)) LED ^= 1;
}

int main(void) {
  os_create(0, 1, blink, stack, sizeof stack);
  os_start();
}
