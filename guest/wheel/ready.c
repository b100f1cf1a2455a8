/* The ready tasks, the running one included, are in a binary heap. Its root should run. */
#include "internal.h"

static os_task* heap[OS_TASKS];
static uint32_t heap_size;
static uint32_t next_ticket;

static int goes_before(const os_task* task, const os_task* other) {
  if (task->priority != other->priority) return task->priority < other->priority;
  return (int32_t)(task->ticket - other->ticket) < 0;
}

static void put(os_task* task, uint32_t place) {
  heap[place] = task;
  task->place = (uint8_t)place;
}

static void sift_up(os_task* task) {
  uint32_t place = task->place;
  while (place > 0 && goes_before(task, heap[(place - 1) / 2])) {
    put(heap[(place - 1) / 2], place);
    place = (place - 1) / 2;
  }
  put(task, place);
}

static void sift_down(os_task* task) {
  uint32_t place = task->place;
  uint32_t child;
  while ((child = 2 * place + 1) < heap_size) {
    if (child + 1 < heap_size && goes_before(heap[child + 1], heap[child])) ++child;
    if (!goes_before(heap[child], task)) break;
    put(heap[child], place);
    place = child;
  }
  put(task, place);
}

void os_ready_add(os_task* task) {
  task->state = OS_READY;
  task->slice_used = 0;
  task->ticket = next_ticket++;
  put(task, heap_size++);
  sift_up(task);
}

void os_ready_remove(os_task* task) {
  os_task* last = heap[--heap_size];
  if (last == task) return;
  put(last, task->place);
  sift_up(last);
  sift_down(last);
}

void os_ready_rotate(os_task* task) {
  os_ready_remove(task);
  os_ready_add(task);
}

os_task* os_ready_first(void) { return heap_size != 0 ? heap[0] : &os_idle; }
