/* Writes an int through a pointer to float. */
__attribute__((noinline)) int overwrite(int *number, float *real) {
  *number = 1;
  *real = 0;
  return *number;
}

int main(void) {
  int number;
  return overwrite(&number, (float *)&number);
}
