/* The part of the reference kernel's binding for queues, flags, timers, pools and streams. */
#include "ctxfuzz_contents.h"
#include "objects/objects.h"

/* A handler's function that makes a task's call, without waiting. */
#define FROM_ISR(type, name, parameters, ...) \
  type name##_from_isr parameters {           \
    type result;                              \
    IN_HANDLER(result = name(__VA_ARGS__));   \
    return result;                            \
  }

#if CF_HAS(QUEUE)
static MessageQueue queues[CF_QUEUES];

static int send(uint32_t queue, uint32_t message, SendMode mode, uint32_t ticks) {
  cf_item item;
  return messageSend(&queues[queue], cf_message(&item, message), mode, ticks);
}

static uint32_t receive(uint32_t queue, int peeks, uint32_t ticks) {
  cf_item item;
  if (!messageReceive(&queues[queue], cf_blank(&item), peeks, ticks)) return 0;
  return cf_message_in(&item, CF_ITEM_SIZE(queue));
}

int cf_queue_send(uint32_t queue, uint32_t message, uint32_t ticks) {
  return send(queue, message, SEND_TO_BACK, ticks);
}
int cf_queue_send_to_front(uint32_t queue, uint32_t message, uint32_t ticks) {
  return send(queue, message, SEND_TO_FRONT, ticks);
}
int cf_queue_send_urgent(uint32_t queue, uint32_t message, uint32_t ticks) {
  return send(queue, message, SEND_URGENT, ticks);
}
int cf_queue_overwrite(uint32_t queue, uint32_t message) {
  return send(queue, message, SEND_OVER, 0);
}
uint32_t cf_queue_receive(uint32_t queue, uint32_t ticks) { return receive(queue, 0, ticks); }
uint32_t cf_queue_peek(uint32_t queue, uint32_t ticks) { return receive(queue, 1, ticks); }
uint32_t cf_queue_count(uint32_t queue) { return queues[queue].count; }
uint32_t cf_queue_space(uint32_t queue) { return queues[queue].length - queues[queue].count; }

int cf_queue_reset(uint32_t queue) {
  messagesDrop(&queues[queue]);
  return 1;
}

int cf_queue_delete(uint32_t queue) {
  messagesDelete(&queues[queue]);
  return 1;
}

FROM_ISR(int, cf_queue_send, (uint32_t queue, uint32_t message), queue, message, 0)
FROM_ISR(int, cf_queue_send_to_front, (uint32_t queue, uint32_t message), queue, message, 0)
FROM_ISR(int, cf_queue_send_urgent, (uint32_t queue, uint32_t message), queue, message, 0)
FROM_ISR(int, cf_queue_overwrite, (uint32_t queue, uint32_t message), queue, message)
FROM_ISR(uint32_t, cf_queue_receive, (uint32_t queue), queue, 0)
FROM_ISR(uint32_t, cf_queue_peek, (uint32_t queue), queue, 0)
FROM_ISR(uint32_t, cf_queue_count, (uint32_t queue), queue)

void cf_queue_prioritize(uint32_t queue) {
  waitersPrioritize(&queues[queue].senders);
  waitersPrioritize(&queues[queue].receivers);
}
void cf_queue_prioritize_from_isr(uint32_t queue) { cf_queue_prioritize(queue); }
#endif

#if CF_HAS(FLAGS)
static Flags groups[CF_FLAG_GROUPS];

void cf_flags_set(uint32_t group, uint32_t bits) { flagsSet(&groups[group], bits); }
void cf_flags_set_from_isr(uint32_t group, uint32_t bits) { IN_HANDLER(cf_flags_set(group, bits)); }
void cf_flags_clear(uint32_t group, uint32_t bits) { (void)flagsClear(&groups[group], bits); }
void cf_flags_clear_from_isr(uint32_t group, uint32_t bits) { cf_flags_clear(group, bits); }
uint32_t cf_flags_get(uint32_t group) { return groups[group].bits; }

uint32_t cf_flags_wait(uint32_t group, uint32_t bits, uint32_t mode, uint32_t ticks) {
  return flagsWait(&groups[group], bits, mode, ticks);
}

uint32_t cf_flags_sync(uint32_t group, uint32_t bits, uint32_t awaited, uint32_t ticks) {
  return flagsSync(&groups[group], bits, awaited, ticks);
}

int cf_flags_delete(uint32_t group) {
  flagsDelete(&groups[group]);
  return 1;
}

FROM_ISR(uint32_t, cf_flags_get, (uint32_t group), group)
FROM_ISR(uint32_t, cf_flags_wait, (uint32_t group, uint32_t bits, uint32_t mode), group, bits, mode,
         0)
#endif

#if CF_HAS(TIMER)
static Timer timers[CF_TIMERS];

int cf_timer_start(uint32_t timer, uint32_t period) {
  timerStart(&timers[timer], period);
  return 1;
}

int cf_timer_reset(uint32_t timer, uint32_t period) {
  (void)period;
  return cf_timer_start(timer, timers[timer].period);
}

void cf_timer_stop(uint32_t timer) { timerStop(&timers[timer]); }
void cf_timer_stop_from_isr(uint32_t timer) { cf_timer_stop(timer); }
int cf_timer_is_active(uint32_t timer) { return timerIsActive(&timers[timer]); }

int cf_timer_delete(uint32_t timer) {
  cf_timer_stop(timer);
  return 1;
}

FROM_ISR(int, cf_timer_start, (uint32_t timer, uint32_t period), timer, period)
FROM_ISR(int, cf_timer_reset, (uint32_t timer, uint32_t period), timer, period)
#endif

#if CF_HAS(POOL)
static BlockPool block_pool;
static cf_blocks blocks;

int cf_pool_delete(void) {
  static uint32_t memory[CF_BLOCKS_IN_POOL * CF_BLOCK_SIZE / 4];
  cf_blocks_init(&blocks, 0);
  blockPoolInit(&block_pool, memory, CF_BLOCKS_IN_POOL, CF_BLOCK_SIZE);
  return 1;
}

uint32_t cf_pool_allocate(uint32_t block, uint32_t ticks) {
  return cf_allocated(&blocks, block, blockAllocate(&block_pool, ticks));
}

uint32_t cf_pool_free(uint32_t block) {
  void* const memory = cf_released(&blocks, block);
  if (memory == NULL) return CF_DAMAGED;
  blockFree(&block_pool, memory);
  return 1;
}

uint32_t cf_pool_count(void) { return block_pool.count; }
void cf_pool_prioritize(void) { waitersPrioritize(&block_pool.waiters); }
void cf_pool_prioritize_from_isr(void) { cf_pool_prioritize(); }

FROM_ISR(uint32_t, cf_pool_allocate, (uint32_t block), block, 0)
FROM_ISR(uint32_t, cf_pool_free, (uint32_t block), block)
#endif

#if CF_HAS(BYTE_POOL)
static BytePool byte_pool;
static cf_blocks parts;

int cf_byte_pool_delete(void) {
  static uint32_t memory[CF_BYTE_POOL_SIZE / 4];
  cf_blocks_init(&parts, sizeof memory - sizeof(Chunk));
  bytePoolInit(&byte_pool, memory, sizeof memory);
  return 1;
}

uint32_t cf_byte_pool_allocate(uint32_t block, uint32_t ticks) {
  return cf_allocated(&parts, block, bytesAllocate(&byte_pool, parts.size[block], ticks));
}

uint32_t cf_byte_pool_free(uint32_t block) {
  void* const memory = cf_released(&parts, block);
  if (memory == NULL) return CF_DAMAGED;
  bytesFree(&byte_pool, memory);
  return 1;
}

void cf_byte_pool_prioritize(void) { waitersPrioritize(&byte_pool.waiters); }
void cf_byte_pool_prioritize_from_isr(void) { cf_byte_pool_prioritize(); }
#endif

#if CF_HAS(STREAM)
static Stream streams[CF_STREAMS];

uint32_t cf_stream_send(uint32_t stream, uint32_t size, uint32_t position, uint32_t ticks) {
  cf_item item;
  return streamSend(&streams[stream], cf_bytes(&item, size, position), size, ticks);
}

uint32_t cf_stream_receive(uint32_t stream, uint32_t size, uint32_t position, uint32_t ticks) {
  cf_item item;
  const uint32_t count = streamReceive(&streams[stream], cf_blank(&item), size, ticks);
  return cf_bytes_in(&item, count, position);
}

uint32_t cf_stream_count(uint32_t stream) { return streams[stream].count; }
uint32_t cf_stream_space(uint32_t stream) { return streams[stream].size - streams[stream].count; }

int cf_stream_reset(uint32_t stream) {
  streams[stream].count = 0;
  return 1;
}

int cf_stream_set_trigger(uint32_t stream, uint32_t level) {
  streams[stream].triggerLevel = level;
  return 1;
}

int cf_stream_delete(uint32_t stream) {
  static uint8_t bytes[CF_STREAMS][CF_STREAM_SIZE(CF_MESSAGE_BUFFER)];
  streamInit(&streams[stream], bytes[stream], CF_STREAM_SIZE(stream), stream == CF_MESSAGE_BUFFER);
  return 1;
}

FROM_ISR(uint32_t, cf_stream_send, (uint32_t stream, uint32_t size, uint32_t position), stream,
         size, position, 0)
FROM_ISR(uint32_t, cf_stream_receive, (uint32_t stream, uint32_t size, uint32_t position), stream,
         size, position, 0)
FROM_ISR(int, cf_stream_reset, (uint32_t stream), stream)
#endif

static void make_objects(void) {
  uint32_t i = 0;
#if CF_HAS(QUEUE)
  static uint8_t items[CF_QUEUES][CF_LONGEST_QUEUE * CF_LARGEST_ITEM];
  for (i = 0; i < CF_QUEUES; ++i)
    messagesInit(&queues[i], items[i], CF_QUEUE_LENGTH(i), CF_ITEM_SIZE(i));
#endif
#if CF_HAS(TIMER)
  for (i = 0; i < CF_TIMERS; ++i) timerInit(&timers[i], CF_TIMER_IS_PERIODIC(i), cf_timer_fired, i);
#endif
#if CF_HAS(POOL)
  (void)cf_pool_delete();
#endif
#if CF_HAS(BYTE_POOL)
  (void)cf_byte_pool_delete();
#endif
#if CF_HAS(STREAM)
  for (i = 0; i < CF_STREAMS; ++i) (void)cf_stream_delete(i);
#endif
  (void)i;
}
