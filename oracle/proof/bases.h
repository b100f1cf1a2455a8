// An address in a port's data is mostly a constant plus a base that depends on one task's id. Such
// a base is evaluated for each id. The values only suggest a query, and one query then answers for
// all accesses at an offset from it.
#pragma once

#include <map>

#include "oracle/proof/solver.h"

namespace ctxfuzz::proof {

class Bases {
 public:
  explicit Bases(Solver& solver) : solver_(solver) {}

  // All that `sum` can be. Empty if it depends on more than an id.
  std::vector<uint32_t> ValuesOf(const Sum& sum);

  // True only if the first base minus the second is never among the `count` values from `first` on.
  bool NeverDifferBy(const Sum& a, const Sum& b, uint32_t first, uint32_t count);

 private:
  struct Table {
    Term base;
    Terms symbols;
    std::vector<uint32_t> by_id{};
  };
  struct Distances {
    std::vector<uint32_t> values;  // In order.
    std::map<uint32_t, bool>
        gap_after{};  // Whether the solver agrees that none lies before the next.
  };

  const Table& TableOf(const Sum& sum);

  Solver& solver_;
  std::map<unsigned, Table> tables_;  // By the term's id.
  std::map<std::pair<const Table*, const Table*>, Distances> distances_;
};

}  // namespace ctxfuzz::proof
