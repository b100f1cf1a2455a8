#include "base/result.h"

#include <cstdlib>

namespace ctxfuzz {

void Abort(const char* condition, const char* file, int line) {
  fmt::print(stderr, "ctxfuzz: internal error at {}:{}: {}\n", file, line, condition);
  std::abort();
}

}  // namespace ctxfuzz
