/* A pool of blocks of one size, and a pool of bytes that gives out the first chunk that fits. */
#include "waiters.h"

#define SMALLEST_CHUNK 16u

void blockPoolInit(BlockPool* pool, void* memory, uint32_t count, uint32_t size) {
  const uint32_t saved = criticalEnter();
  const int hadWaiters = pool->waiters.head != NULL;
  pool->free = NULL;
  for (pool->count = 0; pool->count < count; ++pool->count) {
    void** block = (void**)((char*)memory + pool->count * size);
    *block = pool->free;
    pool->free = block;
  }
  waitersFail(&pool->waiters);
  if (hadWaiters) taskResched();
  criticalLeave(saved);
}

void* blockAllocate(BlockPool* pool, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  void** block = pool->free;
  if (block == NULL && ticks != 0) return (void*)waitAndLeave(&pool->waiters, NULL, ticks, saved);
  if (block != NULL) {
    pool->free = *block;
    --pool->count;
  }
  criticalLeave(saved);
  return block;
}

void blockFree(BlockPool* pool, void* block) {
  const uint32_t saved = criticalEnter();
  Task* waiter = mostUrgentWaiter(&pool->waiters);
  if (waiter != NULL) {
    waitEnd(waiter, (int)block);
  } else {
    *(void**)block = pool->free;
    pool->free = block;
    ++pool->count;
  }
  reschedAndLeave(saved);
}

void bytePoolInit(BytePool* pool, void* memory, uint32_t size) {
  const uint32_t saved = criticalEnter();
  const int hadWaiters = pool->waiters.head != NULL;
  pool->free = memory;
  pool->free->size = size;
  pool->free->nextFree = NULL;
  waitersFail(&pool->waiters);
  if (hadWaiters) taskResched();
  criticalLeave(saved);
}

static void* takeChunk(BytePool* pool, uint32_t size) {
  const uint32_t needed = (size + sizeof(Chunk) + 3) & ~3u;
  Chunk** link = &pool->free;
  Chunk* chunk;
  while (*link != NULL && (*link)->size < needed) link = &(*link)->nextFree;
  chunk = *link;
  if (chunk == NULL) return NULL;
  *link = chunk->nextFree;
  if (chunk->size - needed >= SMALLEST_CHUNK) {
    Chunk* rest = (Chunk*)((char*)chunk + needed);
    rest->size = chunk->size - needed;
    rest->nextFree = *link;
    *link = rest;
    chunk->size = needed;
  }
  return chunk + 1;
}

static void joinWithNext(Chunk* chunk) {
  if ((char*)chunk + chunk->size != (char*)chunk->nextFree) return;
  chunk->size += chunk->nextFree->size;
  chunk->nextFree = chunk->nextFree->nextFree;
}

void* bytesAllocate(BytePool* pool, uint32_t size, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  void* memory = takeChunk(pool, size);
  if (memory == NULL && ticks != 0) return (void*)waitAndLeave(&pool->waiters, &size, ticks, saved);
  criticalLeave(saved);
  return memory;
}

void bytesFree(BytePool* pool, void* memory) {
  const uint32_t saved = criticalEnter();
  Chunk* const chunk = (Chunk*)memory - 1;
  Chunk* previous = NULL;
  Chunk** link = &pool->free;
  Task* waiter;
  for (; *link != NULL && *link < chunk; link = &previous->nextFree) previous = *link;
  chunk->nextFree = *link;
  *link = chunk;
  joinWithNext(chunk);
  if (previous != NULL) joinWithNext(previous);
  while ((waiter = mostUrgentWaiter(&pool->waiters)) != NULL &&
         (memory = takeChunk(pool, *(const uint32_t*)waiter->request)) != NULL) {
    waitEnd(waiter, (int)memory);
  }
  reschedAndLeave(saved);
}
