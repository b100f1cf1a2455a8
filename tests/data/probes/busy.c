/* Arithmetic full of short conditions, for interrupting at every instruction. */
#include "layout.h"
#include "probe.h"

#if __ARM_ARCH_PROFILE == 'M'
volatile float sink;
void IRQ_Handler(void) { sink = sink * 3 + 1; }
#else
__attribute__((naked, target("arm"))) void IRQ_Handler(void) {
  __asm__ volatile("push {r0}\n\tldr r0, =%c0\n\tldr r0, [r0]\n\tcmp r0, #0\n\tpop {r0}\n\t"
                   "subs pc, lr, #4\n\t.ltorg" : : "i"(CF_IRQ_TAKE));
}
__attribute__((noinline, target("arm"))) static void unmask(void) { __asm__ volatile("msr cpsr_c, #0x5f"); }
#endif

uint32_t table[2048];

void probe(void) {
  uint32_t x = 1;
  uint64_t sum = 0;
  float mean = 0;
#if __ARM_ARCH_PROFILE == 'M'
  REG(0xe000e100) = 1;
#else
  unmask();
#endif
  report(0);
  for (int i = 0; i < 100; ++i) {
    x = x * 1664525 + 1013904223;
    if (x & 0x100) table[x >> 21] += x;
    sum += (x & 0x200) ? x >> 3 : table[i * 20] ^ x;
    sum ^= (int32_t)x < -100000 ? 7 : (x & 0x1000) ? 9 : x;
    mean = x > 0x80000000 ? mean / 2 + (float)(x >> 20) : mean - 1;
  }
  report((uint32_t)sum);
  report((uint32_t)(sum >> 32));
  report((uint32_t)(int32_t)mean);
}
