/* A load into r1 is scheduled between the handler's conditional pop and its conditional return. */
typedef unsigned u32;
u32 handled;
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { register u32 a __asm__("r0") = x, b __asm__("r1") = x, c __asm__("r2") = x, d __asm__("r3") = x, e __asm__("r12") = x, g __asm__("r5") = (u32)f; __asm__ volatile("mrs r4, cpsr\nmsr cpsr_c, #0xd2\nmsr spsr_cxsf, r4\nadr lr, 1f + 4\nbx r5\nnop\n1:" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e) : "r"(g) : "r4", "lr", "cc", "memory"); return handled + a + b + c + d + e - 5 * x; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) __attribute__((interrupt("IRQ"))) void f0(void) {
  u32 v0 = unknown + 0;
  handled = v0; return;
}
int main() { return call1(f0, 0xcda4f788) != 0x9e3779b9; }
