// Where a run's loads and stores go: memory, the kernel's variables, or the system control block.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/proof/run.h"

namespace ctxfuzz::proof {
namespace {

constexpr uint32_t kIcsr = 0xe000ed04, kVtor = 0xe000ed08, kShpr2 = 0xe000ed1c;
constexpr uint32_t kPendSvPriority = 0xe000ed22, kShcsr = 0xe000ed24;
constexpr uint32_t kCpacr = 0xe000ed88, kFpccr = 0xe000ef34;
constexpr uint32_t kFpuAccess = 0x00f00000, kLazyStacking = 0xc0000000;
constexpr uint32_t kLazyAreaSize = 68;
constexpr int kTaskIds = 32;

// What is at `address`, which is one of `all`.
Term Choose(const Term& address, const std::vector<uint32_t>& all,
            const std::function<Term(uint32_t)>& value_at) {
  Term value = value_at(all[0]);
  for (size_t i = 1; i < all.size(); ++i)
    value = z3::ite(Equals(address, all[i]), value_at(all[i]), value);
  return value;
}

}  // namespace

std::optional<Term> Run::AsFact(Phase phase, const Term& address, uint32_t bytes, uint32_t value) {
  const int fact =
      setting_.Intern({phase, {}, address.ctx().bool_val(true), address, bytes, Number(value)});
  if (setting_.facts[fact].dropped) return std::nullopt;
  memory.facts_used.insert(fact);
  return Number(value);
}

// It is so only for a port that allocates: for no other is ctxInit also run on an id that is in
// use.
std::optional<Term> Run::InitialValueOfUnusedId(const Place& place) {
  const Term& id = incoming().id_symbol;
  if (!port_.allocates() || scenario_.routine != Scenario::Routine::kInit ||
      scenario_.incoming != nullptr || !place.sum.base || !UsesOnly(place.address, {id}))
    return std::nullopt;
  std::set<std::optional<uint32_t>> values;
  for (int each = port_.contract == Contract::kCooperative ? 1 : 0; each < kTaskIds; ++each) {
    const Term address =
        Fold(Substitute(place.address, {id}, {id.ctx().num_val(each, id.get_sort())}));
    values.insert(port_.image_value(NumberOf(address).value(), place.bytes));
  }
  if (values.size() != 1 || !*values.begin()) return std::nullopt;
  return AsFact(Phase::kUnused, Substitute(place.address, {id}, {setting_.old_task.id_symbol}),
                place.bytes, **values.begin());
}

// A variable is taken for a constant until some routine is seen to write it. So is a table, unless
// it is all zeros, as a pool of contexts is.
Term Run::InitialValue(const Place& place) {
  if (const std::optional<Term> value = InitialValueOfUnusedId(place)) return *value;
  std::vector<uint32_t> addresses = setting_.bases.ValuesOf(place.sum);
  if (scenario_.from_reset && !addresses.empty()) {
    if (const std::optional<uint32_t> one = conditions.ValueOf(place.address)) addresses = {*one};
  }
  const auto is_set = [&](uint32_t address) {
    return port_.image_value(address, place.bytes) != 0U;
  };
  if (place.sum.base && std::ranges::none_of(addresses, is_set))
    return LowBytes(Unknown(), place.bytes);
  const bool starts = scenario_.routine == Scenario::Routine::kStart;
  return Choose(place.address, addresses, [&](uint32_t address) {
    const std::optional<uint32_t> value = port_.image_value(address, place.bytes);
    if (value && scenario_.from_reset) return Number(*value);
    const std::optional<Term> constant = value
                                             ? AsFact(starts ? Phase::kBeforeStart : Phase::kAlways,
                                                      Number(address), place.bytes, *value)
                                             : std::nullopt;
    return constant ? *constant : LowBytes(Unknown(), place.bytes);
  });
}

std::optional<Term> Run::LoadFromTable(const Term& address, uint32_t bytes) {
  const std::vector<uint32_t> addresses = setting_.bases.ValuesOf(SplitSum(address));
  const auto is_constant = [&](uint32_t each) {
    return each % bytes == 0 && port_.map.IsReadOnly(each) && port_.image_value(each, bytes);
  };
  if (addresses.empty() || !std::ranges::all_of(addresses, is_constant)) return std::nullopt;
  return Choose(address, addresses,
                [&](uint32_t each) { return Number(*port_.image_value(each, bytes)); });
}

Place Run::PlaceOf(const Term& address, uint32_t bytes, const char* verb) {
  const std::optional<Place> place = memory.Locate(address, bytes);
  if (!place) {
    const Term outside = !memory.IsOwnData(address, bytes);
    if (conditions.Possible(outside, "")) conditions.all.push_back(outside);
    throw Stuck{fmt::format(
        "it may {} an address that is misaligned, or is neither in a stack nor in the port's data",
        verb)};
  }
  if (cpu_.lazy_area && port_.contract != Contract::kCooperative) {
    const std::optional<Place> lazy = memory.Locate(*cpu_.lazy_area, 4);
    if (!lazy || memory.MayOverlap(*place, {lazy->area, lazy->address, kLazyAreaSize}))
      throw Stuck{
          "it uses the room for s0-s15 in a frame, which an interrupt may fill at any time"};
  }
  return *place;
}

// An idle loop is left in the run that takes the other branch.
Term Run::ReadChoice() {
  if (selected_) return choice_is_stale_ ? Unknown() : incoming().id;
  if (port_.may_idle && Decide(BitOf(Unknown(), 0))) {
    ++idle_reads_;
    return Number(0);
  }
  selected_ = true;
  return incoming().id;
}

Term Run::LoadFixed(uint32_t address, uint32_t bytes) {
  if (bytes == 4 && current_ && address == port_.current) return *current_;
  if (bytes == 4 && port_.next != 0 && address == port_.next) return ReadChoice();
  if (port_.map.IsReadOnly(address)) {
    if (const auto value = port_.image_value(address, bytes)) return Number(*value);
  }
  if (port_.map.IsRam(address)) return LowBytes(Unknown(), bytes);
  if (port_.target->thumb_only() && bytes == 4) {
    if (address == kVtor) return Number(cpu_.vectors);
    if (address == kIcsr) return Masked(Unknown(), 0x14fff9ff);
    if (address == kShpr2) return Unknown();
    if (address == kShpr2 + 4) return Unknown() | 0x00ff0000;
    if (address == kCpacr && port_.uses_fpu) return Number(kFpuAccess);
    if (address == kFpccr && port_.uses_fpu)
      return Number(kLazyStacking | (cpu_.lazy_area ? 1 : 0));
  }
  throw Stuck{fmt::format("a read of {:#010x} is not modelled", address)};
}

void Run::StoreFixed(uint32_t address, uint32_t bytes, const Term& value) {
  const auto has = [&](uint32_t mask, uint32_t bits) {
    return Decide(Equals(Masked(value, mask), bits));
  };
  if (current_ && address - port_.current < 4) {
    current_ = bytes == 4 ? value : Unknown();
    return;
  }
  if (port_.map.IsRam(address)) {
    if (port_.next != 0 && address - port_.next < 4) choice_is_stale_ = selected_ = true;
    if (port_.contract == Contract::kKernel) return;
    throw Stuck{fmt::format("it writes {:#010x}, which is not the port's own", address)};
  }
  if (port_.target->thumb_only()) {
    if (address == kIcsr && bytes == 4 && has(0x80000000, 0)) {
      if (cpu_.exception == 0) pendsv_pending_ = Decide(BitOf(value, 28));
      return;
    }
    // PendSV must keep the lowest priority, in as many bits as such a core has.
    const uint32_t place = kPendSvPriority - address;
    const uint32_t lowest = port_.target->architecture == Architecture::kV6M ? 0xc0 : 0xf0;
    if (address >= kShpr2 && address < kShcsr &&
        (place >= bytes || has(lowest << 8 * place, lowest << 8 * place)))
      return;
    if (address == kCpacr && bytes == 4 && has(kFpuAccess, kFpuAccess)) return;
    if (address == kFpccr && bytes == 4 && !cpu_.lazy_area && has(kLazyStacking | 1, kLazyStacking))
      return;
  }
  throw Stuck{fmt::format("this write to {:#010x} is not modelled", address)};
}

Term Run::Load(const Term& address, uint32_t bytes) {
  const std::optional<uint32_t> fixed = NumberOf(address);
  if (fixed && *fixed % bytes == 0 && !Fold(memory.IsOwnData(address, bytes)).is_true()) {
    // The first vector is the top of a stack whose contents are dead once tasks run.
    if (*fixed == cpu_.vectors && port_.target->thumb_only() && bytes == 4 &&
        scenario_.routine == Scenario::Routine::kStart) {
      memory.ForgetBelow({&memory.areas[2], setting_.handler_stack, 0});
      return setting_.svc_stack;
    }
    return LoadFixed(*fixed, bytes);
  }
  if (const std::optional<Term> constant = LoadFromTable(address, bytes)) return *constant;
  return memory.Load(PlaceOf(address, bytes, "read"));
}

void Run::Store(const Term& address, uint32_t bytes, const Term& value) {
  const std::optional<uint32_t> fixed = NumberOf(address);
  if (fixed && *fixed % bytes == 0 && !Fold(memory.IsOwnData(address, bytes)).is_true())
    return StoreFixed(*fixed, bytes, value);
  const Place place = PlaceOf(address, bytes, "write");
  if (place.area != nullptr && place.offset() + static_cast<int32_t>(bytes) > place.area->limit)
    throw Stuck{fmt::format("it writes above the free part of {}", place.area->name)};
  if (place.area == &memory.areas[0] || place.area == &memory.areas[1])
    depth_ = std::max<uint32_t>(depth_, place.area->limit - place.offset());
  memory.Store(place, value);
}

}  // namespace ctxfuzz::proof
