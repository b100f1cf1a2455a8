/* Runs the tests of a generated program on QEMU's Cortex-M, as the host does on its own emulator.

   The command line is "@BUDGET FIRST END". main is called with each argc from FIRST up to END, on
   fresh data and with BUDGET instructions. A dot is printed for each call that returns 0, and the
   first that does not ends the run. Without the @, or with no tests, the program starts as usual. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "program.h"

extern char __bss_end__[];
int cf_host(int operation, const void *argument);
int main(int argc, char **argv, char **environment);

void SysTick_Handler(void) { _exit(CF_STATUS_UNFINISHED); }

/* QEMU is told to take one cycle for each instruction. */
static void StartBudget(uint32_t instructions) {
  volatile uint32_t *systick = (uint32_t *)CF_SYSTICK_CONTROL;
  systick[1] = instructions < 0xffffff ? instructions : 0xffffff;
  systick[2] = 0;
  systick[0] = 7;
}

__attribute__((constructor)) static void RunSuite(void) {
  /* Not in registers, which a wrong build may overwrite. */
  static volatile uint32_t budget, next, end;
  char line[40] = "";
  uint32_t block[] = {(uint32_t)line, sizeof line};
  if (cf_host(CF_HOST_COMMAND_LINE, block) != 0 || line[0] != '@') return;
  char *rest = line + 1;
  budget = strtoul(rest, &rest, 10);
  next = strtoul(rest, &rest, 10);
  end = strtoul(rest, &rest, 10);
  StartBudget(budget);
  if (next == end) return;

  /* Generated programs have no heap, so the first values are kept there. */
  char *const data = (char *)CF_RAM_BASE;
  memcpy(__bss_end__, data, __bss_end__ - data);
  while (next != end) {
    StartBudget(budget);
    if (main(next, NULL, NULL) != 0) _exit(1);
    *(volatile uint32_t *)CF_SYSTICK_CONTROL = 0;
    cf_host(CF_HOST_WRITE_CHARACTER, ".");
    const uint32_t done = next;
    memcpy(data, __bss_end__, __bss_end__ - data);
    next = done + 1;
  }
  _exit(0);
}
