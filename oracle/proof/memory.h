// The memory of one run. Stacks and control blocks are areas, each at an unknown address and apart
// from all else. An address is in one if it is that address plus a constant. Any other must be in
// the port's own data, where the solver says which accesses can meet.
#pragma once

#include <functional>
#include <set>

#include "oracle/proof/bases.h"
#include "oracle/proof/port.h"

namespace ctxfuzz::proof {

// The branches that a run has taken.
class Conditions {
 public:
  explicit Conditions(Solver& solver) : solver_(solver) {}
  Term With(const Term& more) const;
  bool Possible(const Term& condition, std::string_view claim) const {
    return solver_.Possible(With(condition), claim);
  }
  bool Imply(const Term& condition, std::string_view claim) const {
    return !Possible(!condition, claim);
  }
  // Its value, if it can have only one.
  std::optional<uint32_t> ValueOf(const Term& word) const;

  Terms all;

 private:
  Solver& solver_;
};

struct Area {
  std::string name;
  Term address;
  int32_t limit;  // It may be written below this offset.
  bool is_stack = true;
  int32_t first = 0;  // The lowest offset in a control block.
};

struct Place {
  const Area* area;  // Null for the port's data.
  Term address;
  uint32_t bytes;
  Sum sum = SplitSum(address);

  int32_t offset() const { return static_cast<int32_t>(sum.offset); }
};

class Memory {
 public:
  struct Cell {
    Place place;
    Term value;     // Only its low bytes count.
    int fact = -1;  // That says so, if the run has not written it.
  };
  // What is at a place that no cell covers.
  using Initial = std::function<Term(const Place&)>;

  Memory(const Port& port, Bases& bases, Conditions& conditions, Initial initial)
      : port_(port), bases_(bases), conditions_(conditions), initial_(std::move(initial)) {}

  // Empty if it may be neither in an area nor in the port's data.
  std::optional<Place> Locate(const Term& address, uint32_t bytes) const;
  Term IsOwnData(const Term& address, uint32_t bytes) const;
  static Term Overlap(const Place& a, const Place& b);
  bool MayOverlap(const Place& a, const Place& b) const;

  Term Load(const Place& place);
  void Store(const Place& place, const Term& value);
  // Goes behind all that is there.
  void Assume(const Cell& cell) { cells_.insert(cells_.begin(), cell); }
  void ForgetBelow(const Place& sp);

  const std::vector<Cell>& cells() const { return cells_; }

  std::vector<Area> areas;  // Set before the first access.
  std::vector<Place> written;
  std::vector<Place> read;
  std::set<int> facts_used;

 private:
  bool IsAlwaysOwnData(const Place& place) const;
  Term LoadByte(const Place& place);

  const Port& port_;
  Bases& bases_;
  Conditions& conditions_;
  Initial initial_;
  std::vector<Cell> cells_;  // The oldest first.
};

}  // namespace ctxfuzz::proof
