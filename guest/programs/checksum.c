/* The checksum that a Csmith program prints, in its quick build. It is built once, where each
   compiler would otherwise inline it for every variable. */
#include <stdint.h>
#include <unistd.h>

uint32_t crc32_context = 0xffffffff;
static uint32_t by_nibble[16];

void crc32_gentab(void) {
  for (uint32_t nibble = 0; nibble < 16; ++nibble) {
    uint32_t remainder = nibble;
    for (int bit = 0; bit < 4; ++bit) remainder = remainder >> 1 ^ (-(remainder & 1) & 0xedb88320);
    by_nibble[nibble] = remainder;
  }
}

void cf_add_to_checksum(uint64_t value, int words) {
  uint32_t crc = crc32_context;
  for (; words > 0; --words, value >>= 32) {
    crc ^= (uint32_t)value;
    for (int nibble = 0; nibble < 8; ++nibble) crc = crc >> 4 ^ by_nibble[crc & 15];
  }
  crc32_context = crc;
}

void cf_print_checksum(uint32_t crc) {
  char digits[9];
  char* first = digits + 8;
  *first = '\n';
  do {
    *--first = "0123456789ABCDEF"[crc & 15];
  } while ((crc >>= 4) != 0);
  write(1, "checksum = ", 11);
  write(1, first, (size_t)(digits + 9 - first));
}
