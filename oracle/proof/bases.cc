#include "oracle/proof/bases.h"

#include <algorithm>

namespace ctxfuzz::proof {

constexpr unsigned kBitsOfAnId = 5;

const Bases::Table& Bases::TableOf(const Sum& sum) {
  z3::context& context = solver_.context();
  const Term base = sum.base ? *sum.base : Word(context, 0);
  if (const auto known = tables_.find(base.id()); known != tables_.end()) return known->second;
  Table table = {base, SymbolsOf(base)};
  if (!sum.base) {
    table.by_id = {0};
  } else if (table.symbols.size() == 1 && table.symbols[0].get_sort().bv_size() <= kBitsOfAnId) {
    const z3::sort sort = table.symbols[0].get_sort();
    Terms others;
    for (int id = 0; id < 1 << sort.bv_size(); ++id) {
      const Term value = Substitute(base, table.symbols, {context.num_val(id, sort)}).simplify();
      table.by_id.push_back(NumberOf(value).value());
      others.push_back(base != value);
    }
    if (solver_.Possible(AllOf(context, others), "an address has only these values"))
      table.by_id.clear();
  }
  return tables_.emplace(base.id(), table).first->second;
}

std::vector<uint32_t> Bases::ValuesOf(const Sum& sum) {
  std::vector<uint32_t> values = TableOf(sum).by_id;
  for (uint32_t& value : values) value += sum.offset;
  return values;
}

bool Bases::NeverDifferBy(const Sum& a, const Sum& b, uint32_t first, uint32_t count) {
  const Table &left = TableOf(a), &right = TableOf(b);
  if (left.by_id.empty() || right.by_id.empty()) return false;
  const auto [entry, added] = distances_.try_emplace({&left, &right});
  std::vector<uint32_t>& values = entry->second.values;
  if (added) {
    const bool both = a.base && b.base, one_id = both && z3::eq(left.symbols[0], right.symbols[0]);
    for (size_t i = 0; i < left.by_id.size(); ++i) {
      for (size_t j = 0; j < right.by_id.size(); ++j) {
        if (!both || one_id == (i == j)) values.push_back(left.by_id[i] - right.by_id[j]);
      }
    }
    std::ranges::sort(values);
  }
  const size_t above = std::ranges::lower_bound(values, first) - values.begin();
  const uint32_t next = values[above % values.size()];
  const uint32_t previous = values[(above + values.size() - 1) % values.size()];
  if (next - first < count) return false;
  std::map<uint32_t, bool>& gaps = entry->second.gap_after;
  if (!gaps.contains(previous)) {
    const Term in_gap = z3::ult(Plus(left.base - right.base, ~previous),
                                Word(solver_.context(), next - previous - 1));
    const bool empty = !solver_.Possible(in_gap, "two accesses do not meet");
    gaps[previous] = empty;
  }
  return gaps[previous];
}

}  // namespace ctxfuzz::proof
