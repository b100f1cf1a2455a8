/* A sensor task hands readings to a network task, which acknowledges each once it is sent.
   Build it with -DIMPATIENT for a sensor that does not wait. */
#include "kernel.h"

static Semaphore available;
static Semaphore acknowledged;
static volatile uint32_t adc, slot, radio;
static uint64_t networkStack[128];

void sensorRead(void) { slot = ++adc; }
void radioSend(void) { radio = slot; }
void acknowledge(void) { semGive(&acknowledged); }

static void network(void) {
  uint32_t packets;
  for (packets = 1;; ++packets) {
    semTake(&available, WAIT_FOREVER);
    if (packets % 5 == 0) taskDelay(4); /* Now and then the channel is busy. */
    radioSend();
    acknowledge();
  }
}

/* The first task, which is the sensor. */
int main(void) {
  int readings;
  taskCreate(1, 2, network, networkStack + 128);
  for (readings = 0; readings < 50; ++readings) {
    sensorRead();
    semGive(&available);
#ifndef IMPATIENT
    semTake(&acknowledged, WAIT_FOREVER);
#endif
    taskDelay(2);
  }
  return 0;
}
