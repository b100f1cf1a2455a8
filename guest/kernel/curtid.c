/* The lowest layer: which task is running. */
#include "kernel.h"

uint32_t curtid;

uint32_t getCurtid(void) { return curtid; }

void setCurtid(uint32_t tid) { curtid = tid; }
