/* Each line that has mutations ends in a comment that lists their kinds, in alphabetical order. */
#define FORCE_INLINE static inline __attribute__((always_inline))

struct queue {
  unsigned count, limit;
  char locked;
};
static unsigned nesting;
void (*hook)(void);

void assert_failed(void) {
  for (;;) __asm__ volatile("");
}
void empty(char unused) { (void)unused; }

FORCE_INLINE unsigned mask(void) {
  unsigned saved, level = 0x40;
#if __ARM_ARCH_ISA_THUMB == 1
  (void)level;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(saved)); /* critical-section */
#else
  __asm__ volatile("mrs %0, basepri" : "=r"(saved));
  __asm__ volatile("msr basepri, %0" : : "r"(level)); /* critical-section */
#endif
  return saved;
}
FORCE_INLINE void restore(unsigned saved) {
#if __ARM_ARCH_ISA_THUMB == 1
  __asm__ volatile("msr primask, %0" : : "r"(saved));
#else
  __asm__ volatile("msr basepri, %0" : : "r"(saved));
#endif
}

void enter(void) {
  __asm__ volatile("cpsid i"); /* critical-section */
  ++nesting;                   /* store */
}
void leave(void) {
  if (!nesting) {
    __asm__ volatile("cpsid i");
    for (;;) __asm__ volatile("");
  }
  --nesting;                   /* store */
  if (!nesting)                /* condition */
    __asm__ volatile("cpsie i");
}

int put(struct queue* queue) {
  char local = 0;
  unsigned saved = mask();
  if (!queue) assert_failed();
  if (queue->count < queue->limit) { /* bound condition */
    queue->count += 1;               /* store */
    local = 1;
  }
  restore(saved);
  return local;
}

int calls(struct queue* queue) {
  int result = put(queue);
  (void)put(queue); /* call */
  hook();           /* call */
  empty(1);
  empty((char)put(queue));
  queue->limit /= queue->count; /* store */
  if (result)                   /* condition */
    return result;
  return put(queue);
}

void wait(struct queue* queue) {
  enter();                /* critical-section */
  while (queue->locked) { /* condition */
    leave();
    enter();
  }
  leave();
  enter();           /* critical-section */
  queue->locked = 1; /* store */
  leave();
}

void Reset_Handler(void) {
  calls(0); /* call */
  wait(0);  /* call */
}
