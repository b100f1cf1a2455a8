#include "base/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace ctxfuzz {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void CatchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int) { interrupted = true; });
  }
}

bool Interrupted() { return interrupted; }

}  // namespace ctxfuzz
