#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace ctxfuzz {

int AvailableCores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return std::max(1, CPU_COUNT(&cores));
}

void ParallelFor(size_t count, int jobs, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) body(index);
  };
  std::vector<std::jthread> threads;
  for (size_t i = 1; i < std::min<size_t>(count, jobs); ++i) threads.emplace_back(work);
  work();
}

}  // namespace ctxfuzz
