/* Streams of bytes or of messages, in a ring. A task that is woken does its own copying. */
#include "waiters.h"

static void putByte(Stream* stream, uint8_t byte) {
  uint32_t place = stream->first + stream->count++;
  if (place >= stream->size) place -= stream->size;
  stream->bytes[place] = byte;
}

static uint8_t getByte(Stream* stream) {
  const uint8_t byte = stream->bytes[stream->first];
  if (++stream->first == stream->size) stream->first = 0;
  --stream->count;
  return byte;
}

static uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
static uint32_t spaceIn(const Stream* stream) { return stream->size - stream->count; }

void streamInit(Stream* stream, void* bytes, uint32_t size, int ofMessages) {
  stream->bytes = bytes;
  stream->size = size;
  stream->first = stream->count = 0;
  stream->triggerLevel = 1;
  stream->ofMessages = ofMessages;
}

/* Until there is so much, the time is up, or the wait is aborted. */
static void waitForSpace(Stream* stream, uint32_t needed, uint32_t ticks, uint32_t saved) {
  const uint32_t start = tickCount;
  while (spaceIn(stream) < needed && (ticks == WAIT_FOREVER || tickCount - start < ticks)) {
    const uint32_t left = ticks == WAIT_FOREVER ? ticks : ticks - (tickCount - start);
    if (!waitAndReturn(&stream->writer, left, saved)) return;
  }
}

uint32_t streamSend(Stream* stream, const void* data, uint32_t size, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  const uint32_t needed = stream->ofMessages ? size + 1 : smaller(size, stream->size);
  uint32_t i;
  if (needed <= stream->size) waitForSpace(stream, needed, ticks, saved);
  if (!stream->ofMessages) {
    size = smaller(size, spaceIn(stream));
  } else if (spaceIn(stream) >= needed) {
    putByte(stream, (uint8_t)size);
  } else {
    size = 0;
  }
  for (i = 0; i < size; ++i) putByte(stream, ((const uint8_t*)data)[i]);
  if (size != 0 && stream->count >= stream->triggerLevel && stream->reader.head != NULL) {
    waitEnd(stream->reader.head, 1);
  }
  reschedAndLeave(saved);
  return size;
}

uint32_t streamReceive(Stream* stream, void* data, uint32_t size, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  uint32_t i;
  if (stream->count == 0 && ticks != 0) (void)waitAndReturn(&stream->reader, ticks, saved);
  if (!stream->ofMessages || stream->count == 0) {
    size = smaller(size, stream->count);
  } else {
    size = stream->bytes[stream->first] <= size ? getByte(stream) : 0;
  }
  for (i = 0; i < size; ++i) ((uint8_t*)data)[i] = getByte(stream);
  if (size != 0 && stream->writer.head != NULL) waitEnd(stream->writer.head, 1);
  reschedAndLeave(saved);
  return size;
}
