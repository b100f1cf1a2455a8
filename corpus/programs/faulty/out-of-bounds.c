/* Reads past an array through a pointer, and so depends on what the linker put there. */
int first[2] = {1, 2};
int second[2] = {3, 4};

__attribute__((noipa)) int at(const int *numbers, int index) { return numbers[index]; }

int main(void) { return at(second, 0) != at(first, 2); }
