/* Compares pointers to different objects by order. */
int x = 1, y = 2;
int *volatile p = &x, *volatile q = &y;
int main(void) { return p > q; }
