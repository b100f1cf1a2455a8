/* The part of ThreadX's binding for queues, event flags, timers and pools. A handler makes the same
   calls as a thread. */

#if CF_HAS(QUEUE)
#define ITEM_WORDS(queue) ((CF_ITEM_SIZE(queue) + 3) / 4)
static TX_QUEUE queues[CF_QUEUES];

static int make_queue(uint32_t i) {
  static ULONG items[CF_QUEUES][CF_LONGEST_QUEUE * CF_LARGEST_ITEM / 4];
  return tx_queue_create(SPOILT(queues[i]), TX_NULL, ITEM_WORDS(i), items[i],
                         CF_QUEUE_LENGTH(i) * ITEM_WORDS(i) * 4) == TX_SUCCESS &&
         CALLS_BACK(tx_queue_send_notify, TX_QUEUE, &queues[i]);
}

int cf_queue_send(uint32_t queue, uint32_t message, uint32_t ticks) {
  cf_item item;
  RETURN_NOTIFYING(tx_queue_send(&queues[queue], cf_message(&item, message), ticks));
}

int cf_queue_send_to_front(uint32_t queue, uint32_t message, uint32_t ticks) {
  cf_item item;
  RETURN_NOTIFYING(tx_queue_front_send(&queues[queue], cf_message(&item, message), ticks));
}

uint32_t cf_queue_receive(uint32_t queue, uint32_t ticks) {
  cf_item item;
  if (tx_queue_receive(&queues[queue], cf_blank(&item), ticks) != TX_SUCCESS) return 0;
  return cf_message_in(&item, ITEM_WORDS(queue) * 4);
}

uint32_t cf_queue_count(uint32_t queue) {
  ULONG count;
  (void)tx_queue_info_get(&queues[queue], TX_NULL, &count, TX_NULL, TX_NULL, TX_NULL, TX_NULL);
  return count;
}

uint32_t cf_queue_space(uint32_t queue) {
  ULONG space;
  (void)tx_queue_info_get(&queues[queue], TX_NULL, TX_NULL, &space, TX_NULL, TX_NULL, TX_NULL);
  return space;
}

int cf_queue_reset(uint32_t queue) { return tx_queue_flush(&queues[queue]) == TX_SUCCESS; }
void cf_queue_prioritize(uint32_t queue) { (void)tx_queue_prioritize(&queues[queue]); }
int cf_queue_delete(uint32_t queue) {
  return tx_queue_delete(&queues[queue]) == TX_SUCCESS && make_queue(queue);
}

int cf_queue_send_from_isr(uint32_t queue, uint32_t message) {
  return cf_queue_send(queue, message, 0);
}
int cf_queue_send_to_front_from_isr(uint32_t queue, uint32_t message) {
  return cf_queue_send_to_front(queue, message, 0);
}
uint32_t cf_queue_receive_from_isr(uint32_t queue) { return cf_queue_receive(queue, 0); }
uint32_t cf_queue_count_from_isr(uint32_t queue) { return cf_queue_count(queue); }
void cf_queue_prioritize_from_isr(uint32_t queue) { cf_queue_prioritize(queue); }
#endif

#if CF_HAS(FLAGS)
static TX_EVENT_FLAGS_GROUP groups[CF_FLAG_GROUPS];

static int make_group(uint32_t i) {
  return tx_event_flags_create(SPOILT(groups[i]), TX_NULL) == TX_SUCCESS &&
         CALLS_BACK(tx_event_flags_set_notify, TX_EVENT_FLAGS_GROUP, &groups[i]);
}

static int set_flags(uint32_t group, uint32_t bits) {
  RETURN_NOTIFYING(tx_event_flags_set(&groups[group], bits, TX_OR));
}

void cf_flags_set(uint32_t group, uint32_t bits) { (void)set_flags(group, bits); }
void cf_flags_clear(uint32_t group, uint32_t bits) {
  (void)tx_event_flags_set(&groups[group], ~bits, TX_AND);
}

uint32_t cf_flags_get(uint32_t group) {
  ULONG flags;
  (void)tx_event_flags_info_get(&groups[group], TX_NULL, &flags, TX_NULL, TX_NULL, TX_NULL);
  return flags;
}

uint32_t cf_flags_wait(uint32_t group, uint32_t bits, uint32_t mode, uint32_t ticks) {
  static const UINT options[] = {TX_OR, TX_AND, TX_OR_CLEAR, TX_AND_CLEAR};
  ULONG flags;
  return tx_event_flags_get(&groups[group], bits, options[mode], &flags, ticks) == TX_SUCCESS
             ? flags
             : 0;
}

int cf_flags_delete(uint32_t group) {
  return tx_event_flags_delete(&groups[group]) == TX_SUCCESS && make_group(group);
}

void cf_flags_set_from_isr(uint32_t group, uint32_t bits) { cf_flags_set(group, bits); }
void cf_flags_clear_from_isr(uint32_t group, uint32_t bits) { cf_flags_clear(group, bits); }
uint32_t cf_flags_get_from_isr(uint32_t group) { return cf_flags_get(group); }
uint32_t cf_flags_wait_from_isr(uint32_t group, uint32_t bits, uint32_t mode) {
  return cf_flags_wait(group, bits, mode, 0);
}
#endif

#if CF_HAS(TIMER)
static TX_TIMER timers[CF_TIMERS];

static VOID on_timer(ULONG timer) { cf_timer_fired(timer); }

static int make_timer(uint32_t i) {
  return tx_timer_create(SPOILT(timers[i]), TX_NULL, on_timer, i, 1, 0, TX_NO_ACTIVATE) ==
         TX_SUCCESS;
}

void cf_timer_stop(uint32_t timer) { (void)tx_timer_deactivate(&timers[timer]); }

/* Only a stopped timer can be changed. */
int cf_timer_start(uint32_t timer, uint32_t period) {
  cf_timer_stop(timer);
  return tx_timer_change(&timers[timer], period, CF_TIMER_IS_PERIODIC(timer) ? period : 0) ==
             TX_SUCCESS &&
         tx_timer_activate(&timers[timer]) == TX_SUCCESS;
}

int cf_timer_is_active(uint32_t timer) {
  UINT active;
  ULONG remaining;
  (void)tx_timer_info_get(&timers[timer], TX_NULL, &active, &remaining, TX_NULL, TX_NULL);
  return active == TX_TRUE;
}

int cf_timer_delete(uint32_t timer) {
  return tx_timer_delete(&timers[timer]) == TX_SUCCESS && make_timer(timer);
}

int cf_timer_start_from_isr(uint32_t timer, uint32_t period) {
  return cf_timer_start(timer, period);
}
void cf_timer_stop_from_isr(uint32_t timer) { cf_timer_stop(timer); }
#endif

#if CF_HAS(POOL)
static TX_BLOCK_POOL block_pool;
static cf_blocks blocks;

/* Each block has a pointer before it. */
static int make_block_pool(void) {
  static ULONG memory[CF_BLOCKS_IN_POOL * (CF_BLOCK_SIZE / 4 + 1)];
  cf_blocks_init(&blocks, 0);
  return tx_block_pool_create(SPOILT(block_pool), TX_NULL, CF_BLOCK_SIZE, memory, sizeof memory) ==
         TX_SUCCESS;
}

uint32_t cf_pool_allocate(uint32_t block, uint32_t ticks) {
  VOID* memory;
  if (tx_block_allocate(&block_pool, &memory, ticks) != TX_SUCCESS) return 0;
  return cf_allocated(&blocks, block, memory);
}

uint32_t cf_pool_free(uint32_t block) {
  VOID* const memory = cf_released(&blocks, block);
  return memory == TX_NULL ? CF_DAMAGED : tx_block_release(memory) == TX_SUCCESS;
}

uint32_t cf_pool_count(void) {
  ULONG count;
  (void)tx_block_pool_info_get(&block_pool, TX_NULL, &count, TX_NULL, TX_NULL, TX_NULL, TX_NULL);
  return count;
}

void cf_pool_prioritize(void) { (void)tx_block_pool_prioritize(&block_pool); }
int cf_pool_delete(void) {
  return tx_block_pool_delete(&block_pool) == TX_SUCCESS && make_block_pool();
}

uint32_t cf_pool_allocate_from_isr(uint32_t block) { return cf_pool_allocate(block, 0); }
uint32_t cf_pool_free_from_isr(uint32_t block) { return cf_pool_free(block); }
void cf_pool_prioritize_from_isr(void) { cf_pool_prioritize(); }
#endif

#if CF_HAS(BYTE_POOL)
static TX_BYTE_POOL byte_pool;
static cf_blocks parts;

/* A block's header and the pool's end take two pointers each. */
static int make_byte_pool(void) {
  static uint64_t memory[CF_BYTE_POOL_SIZE / 8];
  cf_blocks_init(&parts, sizeof memory - 2 * (sizeof(UCHAR*) + sizeof(ALIGN_TYPE)) - 8);
  return tx_byte_pool_create(SPOILT(byte_pool), TX_NULL, memory, sizeof memory) == TX_SUCCESS;
}

uint32_t cf_byte_pool_allocate(uint32_t block, uint32_t ticks) {
  VOID* memory;
  if (tx_byte_allocate(&byte_pool, &memory, parts.size[block], ticks) != TX_SUCCESS) return 0;
  return cf_allocated(&parts, block, memory);
}

uint32_t cf_byte_pool_free(uint32_t block) {
  VOID* const memory = cf_released(&parts, block);
  return memory == TX_NULL ? CF_DAMAGED : tx_byte_release(memory) == TX_SUCCESS;
}

void cf_byte_pool_prioritize(void) { (void)tx_byte_pool_prioritize(&byte_pool); }
void cf_byte_pool_prioritize_from_isr(void) { cf_byte_pool_prioritize(); }
int cf_byte_pool_delete(void) {
  return tx_byte_pool_delete(&byte_pool) == TX_SUCCESS && make_byte_pool();
}
#endif

static void make_objects(void) {
  uint32_t i = 0;
#if CF_HAS(QUEUE)
  for (i = 0; i < CF_QUEUES; ++i) (void)make_queue(i);
#endif
#if CF_HAS(FLAGS)
  for (i = 0; i < CF_FLAG_GROUPS; ++i) (void)make_group(i);
#endif
#if CF_HAS(TIMER)
  for (i = 0; i < CF_TIMERS; ++i) (void)make_timer(i);
#endif
#if CF_HAS(POOL)
  (void)make_block_pool();
#endif
#if CF_HAS(BYTE_POOL)
  (void)make_byte_pool();
#endif
  (void)i;
}
