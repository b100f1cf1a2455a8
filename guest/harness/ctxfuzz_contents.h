/* What goes into messages, streams and blocks, and the checks of what comes out. Each byte tells
   where it came from, so one that is torn, doubled or out of place shows. */
#ifndef CTXFUZZ_CONTENTS_H_
#define CTXFUZZ_CONTENTS_H_

#include <stddef.h>
#include <stdint.h>

#include "ctxfuzz_binding.h"

#define CF_DAMAGED 0xfeu

/* In bytes. A kernel that counts in words may round them up. */
#define CF_LARGEST_ITEM 20u
#define CF_ITEM_SIZE(queue) ((queue) == 0 ? 4u : (queue) == 1 ? 7u : CF_LARGEST_ITEM)

/* It has a word to spare, which shows a copy that is too long. */
typedef union {
  uint32_t words[CF_LARGEST_ITEM / 4 + 1];
  uint8_t bytes[CF_LARGEST_ITEM + 4];
} cf_item;

#define CF_ITEM_WORDS (sizeof(cf_item) / 4)
#define CF_BLANK 0xeeeeeeeeu
#define CF_MESSAGE_WORD(message, i) ((message)*0x01010101u ^ (0x30201000u + (i)*0x01010101u))

/* These two return the item. */
static inline void* cf_message(cf_item* item, uint32_t message) {
  uint32_t i;
  for (i = 0; i < CF_ITEM_WORDS; ++i) item->words[i] = CF_MESSAGE_WORD(message, i);
  return item;
}

static inline void* cf_blank(cf_item* item) {
  uint32_t i;
  for (i = 0; i < CF_ITEM_WORDS; ++i) item->words[i] = CF_BLANK;
  return item;
}

/* The number of the message that was copied to a blank item. */
static inline uint32_t cf_message_in(const cf_item* item, uint32_t size) {
  const uint32_t message = item->bytes[0];
  uint32_t i;
  for (i = 0; i < CF_ITEM_WORDS; ++i) {
    const uint32_t copied = i < size / 4 ? ~0u : i == size / 4 ? (1u << size % 4 * 8) - 1 : 0;
    if (item->words[i] != ((CF_MESSAGE_WORD(message, i) & copied) | (CF_BLANK & ~copied)))
      return CF_DAMAGED;
  }
  return message;
}

/* The bytes of a stream from this position on. */
static inline void* cf_bytes(cf_item* item, uint32_t size, uint32_t position) {
  while (size-- > 0) item->bytes[size] = (uint8_t)(position + size);
  return item;
}

/* Returns `count` if just so many bytes from this position on were copied to a blank item. */
static inline uint32_t cf_bytes_in(const cf_item* item, uint32_t count, uint32_t position) {
  uint32_t i;
  if (count > CF_LARGEST_ITEM || item->bytes[count] != (uint8_t)CF_BLANK) return CF_DAMAGED;
  for (i = 0; i < count; ++i) {
    if (item->bytes[i] != (uint8_t)(position + i)) return CF_DAMAGED;
  }
  return count;
}

#define CF_BLOCK_SIZE 12u
/* Of each block of the byte pool but CF_WHOLE_POOL. A pool of CF_BYTE_POOL_SIZE holds them all
   wherever they lie. */
#define CF_PART_SIZE(block) (21u + (block)*37u % 23u)
#define CF_BYTE_POOL_SIZE 640u

/* What has been allocated from one pool. A block's size never changes, so tasks need no lock. */
typedef struct {
  uint8_t* volatile start[CF_BLOCKS];
  uint32_t size[CF_BLOCKS];
} cf_blocks;

/* `whole` is the most that an empty byte pool gives out, or 0 for a block pool. */
static inline void cf_blocks_init(cf_blocks* blocks, uint32_t whole) {
  uint32_t i;
  for (i = 0; i < CF_BLOCKS; ++i) {
    blocks->start[i] = NULL;
    blocks->size[i] = whole == 0 ? CF_BLOCK_SIZE : i == CF_WHOLE_POOL ? whole : CF_PART_SIZE(i);
  }
}

/* A kernel keeps its own data just before a block and just after it. */
#define CF_MARKED_BYTES 4u

/* Takes what an allocation gave, or null, and returns the operation's result. */
static inline uint32_t cf_allocated(cf_blocks* blocks, uint32_t block, void* memory) {
  uint8_t* const start = (uint8_t*)memory;
  const uint32_t size = blocks->size[block];
  uint32_t i;
  if (start == NULL) return 0;
  if ((uintptr_t)start % 4 != 0) return CF_DAMAGED;
  for (i = 0; i < CF_BLOCKS; ++i) {
    const uint8_t* const other = blocks->start[i];
    if (other != NULL && other < start + size && start < other + blocks->size[i]) return CF_DAMAGED;
  }
  for (i = 0; i < CF_MARKED_BYTES; ++i) start[i] = start[size - 1 - i] = (uint8_t)(0xb0 + block);
  blocks->start[block] = start;
  return 1;
}

/* Forgets a block that is about to be freed. Returns it, or null if it has been overwritten. */
static inline void* cf_released(cf_blocks* blocks, uint32_t block) {
  uint8_t* const start = blocks->start[block];
  uint32_t i;
  blocks->start[block] = NULL;
  for (i = 0; i < CF_MARKED_BYTES; ++i) {
    if (start[i] != 0xb0 + block || start[blocks->size[block] - 1 - i] != start[i]) return NULL;
  }
  return start;
}

#endif
