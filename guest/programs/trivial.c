/* Compiled to learn whether a compiler accepts a flag. */
int twice(int value);
int twice(int value) { return value + value; }
