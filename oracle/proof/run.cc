#include "oracle/proof/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "arch/core.h"

namespace ctxfuzz::proof {
namespace {

constexpr int kLongestRun = 2000;     // In instructions.
constexpr size_t kMostBranches = 24;  // In one run, on unknown values.
constexpr size_t kMostPaths = 128;    // Of one scenario.

}  // namespace

int Setting::Intern(const Fact& fact) {
  const auto [place, added] = places.try_emplace(
      {fact.phase, fact.departure, fact.guard.id(), fact.address.id(), fact.bytes, fact.value.id()},
      facts.size());
  if (added) facts.push_back(fact);
  return place->second;
}

Run::Run(Setting& setting, const Scenario& scenario, std::vector<bool> choices)
    : conditions(setting.solver),
      memory(setting.port, setting.bases, conditions,
             [this](const Place& place) { return InitialValue(place); }),
      setting_(setting),
      port_(setting.port),
      scenario_(scenario),
      cpu_(*port_.target, setting.solver.context(), *this),
      choices_(std::move(choices)) {}

Term Run::Unknown() {
  return setting_.solver.context().bv_const(fmt::format("unknown_{}", unknowns_++).c_str(), 32);
}

bool Run::Decide(const Term& condition) {
  const Term folded = Fold(condition);
  if (folded.is_true() || folded.is_false()) return folded.is_true();
  if (!conditions.Possible(condition, "a branch is never taken")) return false;
  if (conditions.Imply(condition, "a branch is always taken")) return true;
  if (choices_made_ == kMostBranches)
    throw Stuck{fmt::format("a loop on unknown values goes on past {} branches", kMostBranches),
                true};
  if (choices_made_ == choices_.size()) {
    alternatives_.emplace_back(choices_).push_back(false);
    choices_.push_back(true);
  }
  const bool taken = choices_[choices_made_++];
  conditions.all.push_back(taken ? condition : !condition);
  return taken;
}

uint32_t Run::Resolve(const Term& word, const char* what) {
  if (const std::optional<uint32_t> value = conditions.ValueOf(word)) return *value;
  throw Stuck{fmt::format("{} is not known", what)};
}

void Run::ClobberBelow(Term sp) {
  const std::optional<Place> place = memory.Locate(sp, 1);
  if (!place || place->area == nullptr || !place->area->is_stack ||
      place->offset() > place->area->limit)
    throw Stuck{"an interrupt or a call may come while sp is not in the free part of a stack"};
  memory.ForgetBelow(*place);
}

// Whether or not one comes, all that it may change becomes unknown. So no run need branch.
void Run::LetInterruptsIn() {
  if (port_.contract == Contract::kCooperative) return;
  if (scenario_.routine == Scenario::Routine::kInit) {
    if (!conditions.Imply((*callers_mask_ & ~cpu_.InterruptMask()) == 0,
                          "ctxInit unmasks no interrupt"))
      throw Stuck{"it enables interrupts that its caller may have masked"};
  }
  if (port_.target->thumb_only()) {
    if (NumberOf(Fold(cpu_.primask | cpu_.faultmask)) == 1U) return;
    ClobberBelow(cpu_.StackPointer(false));
    if (pendsv_pending_ && cpu_.exception == 0) {
      if (scenario_.routine != Scenario::Routine::kStart || Resolve(cpu_.basepri, "BASEPRI") != 0)
        throw Stuck{"a PendSV that is pended here is not modelled"};
      pendsv_pending_ = false;
      cpu_.EnterException(kPendSv);
    }
  } else {
    if (conditions.Imply(BitOf(cpu_.status, kIrqMaskBit), "")) return;
    if (scenario_.routine == Scenario::Routine::kSwitch || cpu_.mode != kSystemMode)
      throw Stuck{
          "IRQs may be enabled, so that the handler is entered again, which is not modelled"};
    const std::optional<Place> sp = memory.Locate(cpu_.r[kSp], 1);
    if (scenario_.routine == Scenario::Routine::kStart && (!sp || sp->area != &memory.areas[1]))
      throw Stuck{"IRQs are enabled before sp is in the new task's stack"};
  }
  ClobberBelow(cpu_.r[kSp]);
  choice_is_stale_ |= selected_;
}

// An idle loop is cut at its head, once a lap has changed nothing.
bool Run::Repeats() {
  Terms state = cpu_.r;
  state.insert(state.end(), cpu_.s.begin(), cpu_.s.end());
  state.insert(state.end(), {cpu_.Psr(), cpu_.fpscr, cpu_.fpca, cpu_.other_sp, cpu_.primask,
                             cpu_.basepri, cpu_.faultmask, current_.value_or(cpu_.pc)});
  for (const Memory::Cell& cell : memory.cells())
    state.insert(state.end(), {cell.place.address, cell.value});
  auto& [before, idle_reads] = loop_heads_[*NumberOf(cpu_.pc)];
  const bool same = std::ranges::equal(state, before, z3::eq);
  if (same && idle_reads == idle_reads_) throw Stuck{"this loop never ends"};
  before = state;
  idle_reads = idle_reads_;
  return same;
}

void Run::Step() {
  LetInterruptsIn();
  const uint32_t pc = *NumberOf(cpu_.pc);
  const bool thumb = Decide(cpu_.thumb);
  if (!thumb && (port_.target->thumb_only() || pc % 4 != 0))
    throw Stuck{"it jumps to an address without the Thumb bit"};
  for (const uint32_t function : {port_.select, port_.dispatch}) {
    if (function == 0 || (function & ~1U) != pc) continue;
    if (thumb != (function % 2 != 0) || scenario_.routine == Scenario::Routine::kInit)
      throw Stuck{"it calls the kernel in the wrong state"};
    return CallKernel(function == port_.select);
  }
  const uint32_t pointer = pc | (thumb ? 1 : 0);
  if (pointer != 0 && (pointer == port_.malloc || pointer == port_.calloc))
    return Allocate(pointer == port_.calloc);
  if (pointer != 0 && pointer == port_.stack_check) {
    ReturnFromCall();
    cpu_.r[0] = Number(1);
    return;
  }
  const std::optional<uint32_t> low = port_.image_value(pc, 2);
  if (!low || !port_.map.IsCode(pc))
    throw Stuck{fmt::format("it jumps to {:#x}, where no code is", pc)};
  last_pc_ = pc;
  const auto instruction = isa::Decode(*port_.target, pc, port_.image_value(pc, 4).value_or(*low),
                                       thumb, Resolve(cpu_.it_state, "the IT state"));
  if (!instruction) throw Stuck{"this instruction is not modelled, or the core lacks it"};
  cpu_.Execute(*instruction);
}

std::vector<std::vector<bool>> Run::Execute() {
  try {
    Enter();
    for (int count = 0; cpu_.pc.is_numeral(); ++count) {
      if (count == kLongestRun)
        throw Stuck{fmt::format("a loop goes on past {} instructions", kLongestRun), true};
      if (*NumberOf(cpu_.pc) <= last_pc_ && Repeats()) return alternatives_;
      Step();
    }
    ended_ = true;
  } catch (const Stuck& stuck) {
    stuck_ = stuck;
  }
  return alternatives_;
}

Runs Explore(Setting& setting, const Scenario& scenario) {
  Runs runs;
  for (std::vector<std::vector<bool>> pending = {{}}; !pending.empty();) {
    Run& run = *runs.emplace_back(std::make_unique<Run>(setting, scenario, pending.back()));
    pending.pop_back();
    for (const std::vector<bool>& other : run.Execute()) pending.push_back(other);
    if (run.stuck() && run.stuck()->in_loop) break;
    if (runs.size() < kMostPaths || pending.empty()) continue;
    run.GiveUp(fmt::format("there are more than {} paths", kMostPaths));
    break;
  }
  return runs;
}

}  // namespace ctxfuzz::proof
