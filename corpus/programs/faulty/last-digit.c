/* The compiler and the maths library round tgamma differently. */
#include <math.h>
#include <stdio.h>
int main(void) {
  double x = 1e22;
  printf("%.17g\n", tgamma(x / 3e21));
  return 0;
}
