/* Relies on the size of strcmp's result, of which C promises only the sign. */
#include <string.h>
int main(void) {
  const char *name = "idle";
  return strcmp(name, "main") != 'i' - 'm';
}
