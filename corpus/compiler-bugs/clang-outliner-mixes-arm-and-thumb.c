/* The outliner shares one sequence of FP instructions between an ARM and a Thumb function, and both
   call it with bl, so one of them runs it in the wrong state. */
#define BODY { return (a * b + c) / (a - c) * (b + d) - d * d / c; }
__attribute__((noinline, target("arm"))) float in_arm(float a, float b, float c, float d) BODY
__attribute__((noinline, target("thumb"))) float in_thumb(float a, float b, float c, float d) BODY
volatile float one = 1;
int main(void) { return in_arm(2 * one, one, one, one) + in_thumb(3 * one, one, one, one) != 8; }
