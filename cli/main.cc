#include <fmt/core.h>

int main() { fmt::print("ctxfuzz {}\n", CTXFUZZ_VERSION); }
