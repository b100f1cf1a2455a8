#pragma once

#include <cstddef>
#include <functional>

namespace ctxfuzz {

// The number of cores that this process may use.
int AvailableCores();

// Calls `body` once for each index below `count`, starting them in order, on at most `jobs`
// threads. All threads have ended when it returns, so the caller may fork afterwards.
void ParallelFor(size_t count, int jobs, const std::function<void(size_t)>& body);

}  // namespace ctxfuzz
