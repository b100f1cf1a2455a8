#include "oracle/proof/memory.h"

#include <algorithm>

namespace ctxfuzz::proof {
namespace {

constexpr int32_t kAreaReach = 4096;  // To either side of its address.

bool HaveOneBase(const Place& a, const Place& b) {
  const std::optional<Term>&left = a.sum.base, &right = b.sum.base;
  return left && right ? left->id() == right->id() : !left && !right;
}

bool AreSame(const Place& a, const Place& b) {
  return z3::eq(a.address, b.address) && a.bytes == b.bytes;
}

}  // namespace

Term Conditions::With(const Term& more) const {
  return all.empty() ? more : AllOf(more.ctx(), all) && more;
}

std::optional<uint32_t> Conditions::ValueOf(const Term& word) const {
  if (const auto number = NumberOf(Fold(word))) return number;
  const uint32_t value = *NumberOf(solver_.ModelOf(AllOf(word.ctx(), all)).eval(word, true));
  return Imply(Equals(word, value), "a word has one value") ? std::optional(value) : std::nullopt;
}

bool Memory::IsAlwaysOwnData(const Place& place) const {
  const std::vector<uint32_t> addresses = bases_.ValuesOf(place.sum);
  const auto is_own = [&](uint32_t address) {
    return address % place.bytes == 0 &&
           std::ranges::any_of(port_.own_data, [&](const AddressRange& range) {
             return range.Holds(address, place.bytes);
           });
  };
  return (!addresses.empty() && std::ranges::all_of(addresses, is_own)) ||
         conditions_.Imply(IsOwnData(place.address, place.bytes),
                           "an access is aligned, and in the port's data");
}

Term Memory::IsOwnData(const Term& address, uint32_t bytes) const {
  Term inside = address.ctx().bool_val(false);
  for (const AddressRange& range : port_.own_data) {
    if (range.size >= bytes)
      inside =
          inside || z3::ule(Plus(address, -range.begin), Word(address.ctx(), range.size - bytes));
  }
  return inside && Equals(address & static_cast<int>(bytes - 1), 0);
}

std::optional<Place> Memory::Locate(const Term& address, uint32_t bytes) const {
  const Sum sum = SplitSum(address);
  const Terms symbols = SymbolsOf(address);
  for (const Area& area : areas) {
    const Terms own = SymbolsOf(area.address);
    if (!IsAmong(own[0], symbols)) continue;
    const std::optional<uint32_t> distance = conditions_.ValueOf(*sum.base - area.address);
    if (!distance) continue;
    const Place place = {&area, Plus(area.address, *distance + sum.offset), bytes};
    const bool fits =
        place.offset() >= (area.is_stack ? -kAreaReach : area.first) &&
        place.offset() <= (area.is_stack ? kAreaReach : area.limit) - static_cast<int32_t>(bytes) &&
        place.sum.offset % bytes == 0;
    return fits ? std::optional(place) : std::nullopt;
  }
  const Place place = {nullptr, address, bytes};
  return IsAlwaysOwnData(place) ? std::optional(place) : std::nullopt;
}

// Accesses at the same distance give the same term.
Term Memory::Overlap(const Place& a, const Place& b) {
  const Term zero = Word(a.address.ctx(), 0);
  const Term distance = a.sum.base.value_or(zero) - b.sum.base.value_or(zero);
  return z3::ult(Plus(distance, a.sum.offset - b.sum.offset + a.bytes - 1),
                 static_cast<int>(a.bytes + b.bytes - 1));
}

bool Memory::MayOverlap(const Place& a, const Place& b) const {
  if (a.area != b.area) return false;
  // They meet if their bases are this far apart.
  const uint32_t first = b.sum.offset - a.sum.offset - a.bytes + 1, count = a.bytes + b.bytes - 1;
  if (HaveOneBase(a, b)) return -first < count;
  return !bases_.NeverDifferBy(a.sum, b.sum, first, count) &&
         conditions_.Possible(Overlap(a, b), "two accesses do not meet");
}

Term Memory::LoadByte(const Place& place) {
  std::optional<Term> value;
  for (const Cell& cell : cells_) {
    if (!MayOverlap(place, cell.place)) continue;
    if (cell.fact >= 0) facts_used.insert(cell.fact);
    const Term shift = z3::shl(Minus(place.address, cell.place.address), 3);
    const Term byte = Masked(z3::lshr(cell.value, shift), 0xff);
    value = HaveOneBase(place, cell.place)
                ? byte
                : z3::ite(Overlap(place, cell.place), byte, value ? *value : initial_(place));
  }
  return value ? *value : initial_(place);
}

Term Memory::Load(const Place& place) {
  read.push_back(place);
  const auto newest = std::find_if(cells_.rbegin(), cells_.rend(),
                                   [&](const Cell& cell) { return MayOverlap(place, cell.place); });
  if (newest == cells_.rend()) {
    // A kernel may change a control block at any time.
    const Term value = initial_(place);
    if (place.area == nullptr || place.area->is_stack) Assume({place, value});
    return value;
  }
  if (newest->place.bytes == place.bytes &&
      (AreSame(newest->place, place) ||
       conditions_.Imply(newest->place.address == place.address, "two addresses are the same"))) {
    if (newest->fact >= 0) facts_used.insert(newest->fact);
    return LowBytes(newest->value, place.bytes);
  }
  Term value = Word(place.address.ctx(), 0);
  for (uint32_t i = 0; i < place.bytes; ++i)
    value =
        value | z3::shl(LoadByte({place.area, Plus(place.address, i), 1}), static_cast<int>(8 * i));
  return Fold(value);
}

void Memory::Store(const Place& place, const Term& value) {
  std::erase_if(cells_, [&](const Cell& cell) { return AreSame(cell.place, place); });
  cells_.push_back({place, value});
  written.push_back(place);
}

void Memory::ForgetBelow(const Place& sp) {
  std::erase_if(cells_, [&](const Cell& cell) {
    return cell.place.area == sp.area && cell.place.offset() < sp.offset();
  });
}

}  // namespace ctxfuzz::proof
