/* Makes one semihosting request with the instruction TRAP, on the files of FOLDER. Its number is the
   command line on QEMU, and argc on Unicorn. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int cf_host(int operation, const void *argument);

#define TEXT(text) (uintptr_t)(text), sizeof(text) - 1

static int Request(int number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
  const uintptr_t block[] = {a, b, c, d};
  const int direct = number == 0x03 || number == 0x04 || number == 0x18;
  register int r0 __asm__("r0") = number;
  register uintptr_t r1 __asm__("r1") = direct ? a : (uintptr_t)block;
  __asm__ volatile(TRAP : "+r"(r0) : "r"(r1) : "memory", "lr");
  return r0;
}

int main(int argc, char **argv) {
  static char buffer[256];
  int number = argc, console = 1;
#ifdef ON_QEMU
  uintptr_t line[] = {(uintptr_t)buffer, sizeof buffer};
  cf_host(0x15, line);
  number = atoi(buffer);
  console = Request(0x01, (uintptr_t) ":tt", number == 0x06 ? 0 : 4, 3, 0);
#endif
  static const char kept[] = FOLDER "/kept";
  switch (number) {
    case 0x01: /* With mode "w", which would empty it. */
      Request(number, (uintptr_t)kept, 4, strlen(kept), 0);
      break;
    case 0x03:
    case 0x04:
      Request(number, (uintptr_t) "hello", 0, 0, 0);
      break;
    case 0x05:
      Request(number, console, TEXT("hello"), 0);
      break;
    case 0x06:
    case 0x0d:
      Request(number, number == 0x06 ? console : (uintptr_t)buffer, (uintptr_t)buffer, 200, 0);
      break;
    case 0x0e:
    case 0x0f:
      Request(number, TEXT(kept), TEXT(FOLDER "/moved"));
      break;
    case 0x12:
      Request(number, TEXT("touch " FOLDER "/marker"), 0, 0);
      break;
    case 0x15:
    case 0x16:
      Request(number, (uintptr_t)buffer, sizeof buffer, 0, 0);
      break;
    case 0x18:
    case 0x20:
      Request(number, 0x20026, 7, 0, 0);
      break;
    default:
      Request(number, console, 0, 0, 0);
  }
  return 5;
}
