/* Sign-extends a byte. */
volatile signed char c = -1;

int main(void) { return c != -1; }
