/* Reads a block after freeing it. The optimiser drops the store that it then needs. */
#include <stdlib.h>

__attribute__((noipa)) int *same(int *pointer) { return pointer; }

int main(void) {
  int *block = malloc(64);
  int *alias = same(block);
  block[8] = 5;
  free(block);
  return alias[8] != 5;
}
