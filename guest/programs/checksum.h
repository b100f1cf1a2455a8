/* Stands in for csmith.h in a program's quick build. What it needs of safe_math.h is added below. */
#include <limits.h>
#include <stdint.h>

extern uint32_t crc32_context;
void crc32_gentab(void);
void cf_add_to_checksum(uint64_t value, int words);
void cf_print_checksum(uint32_t crc);

#define platform_main_begin()
#ifdef NO_LONGLONG
#define transparent_crc(value, name, verbose) cf_add_to_checksum(value, 1)
#else
#define transparent_crc(value, name, verbose) cf_add_to_checksum(value, 2)
#endif
#define platform_main_end(crc, verbose) cf_print_checksum(crc)
#define printf(...) 0

#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
