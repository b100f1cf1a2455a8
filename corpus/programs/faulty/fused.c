/* Expects a product to be rounded before it is added, which C does not promise. */
volatile float a = 1.0000001f, b = 0.9999999f, c = -1.0f;

int main(void) {
  const float x = a, y = b, z = c;
  return x * y + z != 0;
}
