/* How interrupts reach ThreadX on a Cortex-A or R. Its ports leave the IRQ handler to each board.
 */
#include "ctxfuzz_gic.h"

#define GICC(offset) (*(volatile uint32_t*)(CF_GIC_CPU_INTERFACE + (offset)))

VOID _tx_timer_interrupt(VOID);
void cf_tick(void) { _tx_timer_interrupt(); }

/* The ports' assembly has a thread's flag for that at this offset, and not all give it a name. */
#if defined(TX_THREAD_SMP_MAX_CORES) && defined(TARGET_FPU_VFP)
#define SAVES_FP 1
#define FP_FLAG_OFFSET 160
#elif !defined(TX_THREAD_SMP_MAX_CORES) && defined(TX_ENABLE_VFP_SUPPORT)
#define SAVES_FP 1
#define FP_FLAG_OFFSET 144
#else
#define SAVES_FP 0
#endif

#if defined(__ARM_FP) && SAVES_FP
void tx_thread_vfp_enable(void); /* Not every port's header declares it. */
void cf_use_fpu(void) { tx_thread_vfp_enable(); }
#endif

#if CF_IMAGE
/* For the firmware's own handler to call, between the context's save and its restore. */
CF_KEPT void ctxfuzz_serve_interrupt(void) {
  const uint32_t id = GICC(CF_GICC_IAR);
  cf_handle_interrupt(id, 0);
  GICC(CF_GICC_EOIR) = id;
}
#else
#define TEXT(value) #value
#define ADDRESS(value) TEXT(value)

CF_KEEP(__tx_irq_processing_return);

/* A branch could go by way of a veneer, which overwrites r12. */
__attribute__((naked, target("arm"))) void IRQ_Handler(void) {
  __asm__ volatile("ldr pc, 1f\n1: .word _tx_thread_context_save");
}

__attribute__((naked, target("arm"))) void __tx_irq_processing_return(void) {
  __asm__ volatile(
      "push {r4-r7}\n"
      "ldr r5, 1f\n"
      "ldr r4, [r5, #" ADDRESS(CF_GICC_IAR) "]\n"
#ifdef TX_ENABLE_IRQ_NESTING
      "bl _tx_thread_irq_nesting_start\n"
#endif
      "mov r0, r4\n"
      "mov r1, #0\n"
      /* With nesting, this is the stack of the handler that was interrupted. */
      "mov r6, sp\n"
      "bic sp, sp, #7\n"
      "bl cf_handle_interrupt\n"
#ifdef TX_THREAD_SMP_MAX_CORES
      "bl ctxfuzz_after_interrupt\n"
#endif
      "mov sp, r6\n"
#ifdef TX_ENABLE_IRQ_NESTING
      "bl _tx_thread_irq_nesting_end\n"
#endif
      "str r4, [r5, #" ADDRESS(CF_GICC_EOIR) "]\n"
      "pop {r4-r7}\n"
      "b _tx_thread_context_restore\n"
      "1: .word " ADDRESS(CF_GIC_CPU_INTERFACE));
}

/* Each board has its own, which makes the stacks of the modes. They are there already. */
VOID _tx_initialize_low_level(VOID) {}
#endif
