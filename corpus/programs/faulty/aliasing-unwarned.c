/* Writes a pointer to int through a pointer to another kind of pointer. No compiler warns. */
int number, *pointer;
void *volatile place = &pointer;

__attribute__((noinline)) int overwrite(int **to_int, float **to_float) {
  *to_int = &number;
  *to_float = 0;
  return *to_int != 0;
}

int main(void) { return overwrite(place, place); }
