/* Counts on the optimiser not to see that a value is constant. */
static int is_known(int ticks) { return __builtin_constant_p(ticks); }
int main(void) { return is_known(3); }
