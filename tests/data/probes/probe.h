/* A probe passes what it sees to `report`, where a test reads r0, on our machine and on QEMU. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t*)(address))
#define READ(name) ({ uint32_t value_; __asm__ volatile("mrs %0, " name : "=r"(value_)); value_; })
#define WRITE(name, value) __asm__ volatile("msr " name ", %0\n\tisb" : : "r"(value) : "memory")

__attribute__((noipa)) void report(uint32_t value) { __asm__ volatile("" : : "r"(value) : "memory"); }

void probe(void);

void cf_boot(void) {
  probe();
  /* Semihosting's SYS_EXIT. On our machine it is a breakpoint, and a call of this function. */
  __asm__ volatile("bl finish");
}

__attribute__((naked, used)) void finish(void) {
#if __ARM_ARCH_PROFILE == 'M'
  __asm__ volatile("movs r0, #0x18\n\tldr r1, =0x20026\n\tbkpt 0xab\n\t.ltorg");
#elif defined(__thumb__)
  __asm__ volatile("movs r0, #0x18\n\tldr r1, =0x20026\n\tsvc 0xab\n\t.ltorg");
#else
  __asm__ volatile("mov r0, #0x18\n\tldr r1, =0x20026\n\tsvc 0x123456\n\t.ltorg");
#endif
}
