/* Message queues: a ring of items that are copied in and out. */
#include "waiters.h"

typedef struct {
  void* item;
  uint32_t mode; /* A sender's SendMode, or whether a receiver peeks. */
} MessageRequest;

static void copyItem(const MessageQueue* queue, void* to, const void* from) {
  uint32_t i;
  for (i = 0; i < queue->itemSize; ++i) ((volatile uint8_t*)to)[i] = ((const uint8_t*)from)[i];
}

static uint8_t* itemAt(const MessageQueue* queue, uint32_t place) {
  place += queue->first;
  if (place >= queue->length) place -= queue->length;
  return queue->items + place * queue->itemSize;
}

static void putItem(MessageQueue* queue, const MessageRequest* request) {
  uint32_t place = queue->count;
  if (request->mode == SEND_TO_FRONT) {
    queue->first = (queue->first == 0 ? queue->length : queue->first) - 1;
    queue->urgent += queue->urgent != 0;
    place = 0;
  } else if (request->mode == SEND_URGENT) {
    for (; place > queue->urgent; --place)
      copyItem(queue, itemAt(queue, place), itemAt(queue, place - 1));
    ++queue->urgent;
  }
  copyItem(queue, itemAt(queue, place), request->item);
  ++queue->count;
}

static void getItem(MessageQueue* queue, const MessageRequest* request) {
  copyItem(queue, request->item, itemAt(queue, 0));
  if (request->mode != 0) return;
  if (++queue->first == queue->length) queue->first = 0;
  queue->urgent -= queue->urgent != 0;
  --queue->count;
}

static void serveWaiters(MessageQueue* queue) {
  Task* waiter;
  while (queue->count > 0 && (waiter = mostUrgentWaiter(&queue->receivers)) != NULL) {
    getItem(queue, waiter->request);
    waitEnd(waiter, 1);
  }
  while (queue->count < queue->length && (waiter = mostUrgentWaiter(&queue->senders)) != NULL) {
    putItem(queue, waiter->request);
    waitEnd(waiter, 1);
  }
}

void messagesInit(MessageQueue* queue, void* items, uint32_t length, uint32_t itemSize) {
  queue->items = items;
  queue->length = length;
  queue->itemSize = itemSize;
}

int messageSend(MessageQueue* queue, const void* item, SendMode mode, uint32_t ticks) {
  const MessageRequest request = {(void*)item, mode};
  const uint32_t saved = criticalEnter();
  int hasRoom;
  if (mode == SEND_OVER) queue->count = queue->urgent = 0;
  hasRoom = queue->count < queue->length;
  if (!hasRoom && ticks != 0) return (int)waitAndLeave(&queue->senders, &request, ticks, saved);
  if (hasRoom) putItem(queue, &request);
  serveWaiters(queue);
  reschedAndLeave(saved);
  return hasRoom;
}

int messageReceive(MessageQueue* queue, void* item, int peeks, uint32_t ticks) {
  const MessageRequest request = {item, (uint32_t)peeks};
  const uint32_t saved = criticalEnter();
  const int hasItem = queue->count > 0;
  if (!hasItem && ticks != 0) return (int)waitAndLeave(&queue->receivers, &request, ticks, saved);
  if (hasItem) getItem(queue, &request);
  serveWaiters(queue);
  reschedAndLeave(saved);
  return hasItem;
}

void messagesDrop(MessageQueue* queue) {
  const uint32_t saved = criticalEnter();
  queue->first = queue->count = queue->urgent = 0;
  serveWaiters(queue);
  reschedAndLeave(saved);
}

void messagesDelete(MessageQueue* queue) {
  const uint32_t saved = criticalEnter();
  waitersFail(&queue->receivers);
  waitersFail(&queue->senders);
  messagesDrop(queue);
  criticalLeave(saved);
}
