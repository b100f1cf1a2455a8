/* The epilogue of a realigned frame sets sp from r11 without allowing for the registers pushed
   after the frame record, and pops the wrong words. */
typedef unsigned u32;
u32 handled;
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { ((void (*)(void))f)(); return handled; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) __attribute__((interrupt)) void f0(void) {
  u32 v0 = unknown + 0;
  handled = v0; return;
}
int main() { return call1(f0, 0xa1525906) != 0x9e3779b9; }
