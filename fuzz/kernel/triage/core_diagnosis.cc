#include "fuzz/kernel/triage/core_diagnosis.h"

#include <algorithm>

#include "fuzz/kernel/run/lock_tracker.h"
#include "fuzz/kernel/run/stops.h"
#include "fuzz/kernel/triage/core_shrink.h"
#include "fuzz/kernel/triage/tuning.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

constexpr uint32_t kWidestSwapWindow = 400;
// A fault is named by the function that has such a window, unless that is a lock's own.
constexpr uint32_t kNarrowWindow = 40;
// So many of its own instructions to either side of a swap are searched for a conflict, and at the
// end for what a core waits for.
constexpr size_t kNearSwap = 200;
constexpr size_t kMostPolled = 8;

class CoreDiagnoser {
 public:
  CoreDiagnoser(Triage& triage, const FailingRun& run)
      : triage_(triage),
        run_(run),
        image_(*triage.build().image),
        locks_(*triage.build().target, image_) {}

  Result<Diagnosis> Diagnose() {
    ASSIGN_OR_RETURN(
        const std::unique_ptr<Runner> runner,
        triage_.build().Open({.careful = true, .timeline = &timeline_, .observer = &trace_}));
    trace_.Clear();
    runner->Run(run_.sequence);
    locks_.Begin(trace_);
    for (size_t i = 0; i < all().size(); ++i) {
      for (const TracedAccess& access : trace_.AccessesOf(all()[i]))
        locks_.OnAccess(i, all()[i].core, access);
    }
    const bool deadlock = run_.failure.rule == kDeadlock;
    if (deadlock) ExplainDeadlock();
    for (const TimelineEvent& event : timeline_) {
      if (event.kind == TimelineEvent::Kind::kSwap) ExplainSwap(event);
    }
    if (!holders_.empty()) diagnosis_.meeting = holders_;
    diagnosis_.confidence = diagnosis_.causes.empty()
                                ? "low: these are only the calls that came last"
                            : !holders_.empty() ? "high: the locks are taken there"
                                                : "medium: a swap must come near there";
    if (run_.failure.pc) Suspect(*run_.failure.pc);
    SuspectLastCalls();
    return diagnosis_;
  }

 private:
  struct Touch {
    size_t place;
    TracedAccess access;
  };

  const std::vector<TracedInstruction>& all() const { return trace_.instructions(); }
  const std::string& FunctionAt(size_t place) const {
    return image_.FramesAt(all()[place].pc).back().function;
  }
  std::string Where(size_t place) const {
    return fmt::format("{} in {}", image_.Where(all()[place].pc), FunctionAt(place));
  }
  bool IsLock(uint32_t address) const {
    return std::ranges::count(locks_.locks(), address, &LockTracker::Lock::address) != 0;
  }

  bool Suspect(uint32_t pc) {
    const SourceFrame& frame = image_.FramesAt(pc).back();
    if (InHarness(image_, pc) || IsBuiltInBinding(frame.line.file)) return false;
    if (std::ranges::count(diagnosis_.causes, frame.function, &SourceFrame::function) == 0)
      diagnosis_.causes.push_back(frame);
    return true;
  }

  // The instruction that called the function which the one at `place` is in.
  size_t CallerOf(size_t place) const {
    const Symbol* const function = image_.FunctionAt(all()[place].pc);
    bool entered = false;
    for (size_t i = place + 1; function != nullptr && i-- > 0;) {
      if (all()[i].core != all()[place].core) continue;
      if (entered && image_.FunctionAt(all()[i].pc) != function) return i;
      entered = all()[i].pc == function->address;
    }
    return place;
  }

  // Its accesses to the kernel's data, nearest first, from `place` on in that direction.
  std::vector<Touch> Near(Core core, size_t place, int direction) const {
    std::vector<Touch> touches;
    for (size_t seen = 0; place < all().size() && seen < kNearSwap; place += direction) {
      if (all()[place].core != core) continue;
      ++seen;
      for (const TracedAccess& access : trace_.AccessesOf(all()[place])) {
        if (locks_.IsOfKernel(access)) touches.push_back({place, access});
      }
    }
    return touches;
  }

  std::string NameLock(uint32_t address) const {
    const auto lock = std::ranges::find(locks_.locks(), address, &LockTracker::Lock::address);
    return NameAddress(image_, address) + (lock->holder ? "" : ", which is free");
  }

  std::string NamePolled(const std::vector<Touch>& last) const {
    std::set<std::string> names;
    for (const Touch& touch : std::span(last).first(std::min<size_t>(last.size(), kMostPolled)))
      names.insert(NameAddress(image_, touch.access.address));
    return Join(Words(names.begin(), names.end()), ", ");
  }

  void ExplainDeadlock() {
    Words lines;
    std::set<std::string> holders;
    for (int i = 0; i < triage_.guest().cores(); ++i) {
      const auto core = static_cast<Core>(i);
      for (const LockTracker::Lock& lock : locks_.locks()) {
        if (lock.holder != core) continue;
        const size_t caller = CallerOf(lock.taken_at);
        Suspect(all()[caller].pc);
        holders.insert(FunctionAt(caller));
        lines.push_back(fmt::format("core {} holds {}, since {}, called at {}", i,
                                    NameAddress(image_, lock.address), Where(lock.taken_at),
                                    Where(caller)));
      }
      const std::string name = fmt::format("core {}", i);
      const auto is_stuck = [&](const std::string& line) { return line.starts_with(name); };
      if (std::ranges::none_of(run_.failure.explanation, is_stuck)) continue;
      const std::vector<Touch> last = Near(core, all().size() - 1, -1);
      if (last.empty()) continue;
      const auto lock = std::ranges::find_if(last, [&](const Touch& touch) {
        return IsLock(touch.access.address) && FunctionAt(touch.place) == FunctionAt(last[0].place);
      });
      lines.push_back(name + (lock != last.end() ? " waits for " + NameLock(lock->access.address)
                                                 : " polls " + NamePolled(last)));
    }
    holders_ = Join(Words(holders.begin(), holders.end()), " ");
    if (!lines.empty()) diagnosis_.details.push_back({"locks", lines});
  }

  // How many instructions earlier or later the swap could come.
  uint32_t Slack(Place place, int direction) {
    Sequence sequence = run_.sequence;
    uint32_t& after = sequence.steps[place.step].swaps[place.interrupt].after;
    const auto from = triage_.RunTo(sequence, RoundOf(sequence, place.step));
    uint32_t slack = 0;
    while (from != nullptr && slack < kWidestSwapWindow && (after != 0 || direction > 0)) {
      after += direction;
      if (!triage_.FailsFrom(*from, sequence)) break;
      ++slack;
    }
    return slack;
  }

  void ExplainSwap(const TimelineEvent& swap) {
    std::vector<size_t> own;
    for (size_t i = 0; i < all().size(); ++i) {
      if (all()[i].core == swap.core) own.push_back(i);
    }
    const auto at = static_cast<size_t>(
        std::ranges::partition_point(own, [&](size_t i) { return all()[i].time <= swap.raised; }) -
        own.begin());
    if (at == 0) return;
    const uint32_t earlier = Slack(*swap.place, -1);
    const uint32_t later = Slack(*swap.place, 1);
    const size_t first = own[at - std::min<size_t>(at, earlier + 1)];
    const size_t last = own[std::min(at + later, own.size() - 1)];
    Words lines = {fmt::format("core {} must be left within {}{}", Index(swap.core),
                               std::max(earlier, later) == kWidestSwapWindow ? "more than " : "",
                               Plural(earlier + later + 1, "instruction")),
                   "after  " + Where(first), "before " + Where(last)};
    const size_t resumed = at < own.size() ? own[at] : all().size();
    ExplainConflict(Near(swap.core, own[at - 1], -1), own[at - 1], resumed, "before", lines);
    ExplainConflict(Near(swap.core, resumed, 1), own[at - 1], resumed, "after", lines);
    diagnosis_.race = true;
    diagnosis_.details.push_back({"swap", lines});
    // A lock's own function tells little.
    const auto takes_lock = [&](size_t place) {
      return std::ranges::any_of(trace_.AccessesOf(all()[place]), [&](const TracedAccess& access) {
        return IsLock(access.address);
      });
    };
    const auto of_lock = [&](size_t place) {
      return takes_lock(place) &&
             image_.FunctionAt(all()[place].pc) == image_.FunctionAt(all()[first].pc);
    };
    if (earlier + later < kNarrowWindow &&
        (run_.failure.rule == kDeadlock || std::ranges::none_of(own, of_lock)))
      diagnosis_.meeting = FunctionAt(first);
    for (const size_t place : {first, last})
      Suspect(all()[takes_lock(place) ? CallerOf(place) : place].pc);
  }

  // The first of `touches` that conflicts with what other cores do between `left` and `resumed`.
  void ExplainConflict(const std::vector<Touch>& touches, size_t left, size_t resumed,
                       std::string_view when, Words& lines) {
    for (const auto& [place, own] : touches) {
      for (size_t i = left + 1; i < resumed && !IsLock(own.address); ++i) {
        for (const TracedAccess& other : trace_.AccessesOf(all()[i])) {
          if (other.address != own.address || (!own.write && !other.write)) continue;
          lines.push_back(fmt::format(
              "{} the swap it {} {} at {}, which core {} {} at {}", when,
              own.write ? "writes" : "reads", NameAddress(image_, own.address), Where(place),
              Index(all()[i].core), other.write ? "writes" : "reads", Where(i)));
          Suspect(all()[place].pc);
          return;
        }
      }
    }
  }

  // Those of the last round in which calls overlap, or else the very last.
  void SuspectLastCalls() {
    const std::vector<Step>& steps = run_.sequence.steps;
    if (steps.empty()) return;
    size_t end = steps.size();
    while (end > 0 && !steps[end - 1].overlaps && !steps[end - 1].swaps[0]) --end;
    if (end == 0) end = steps.size();
    std::set<std::string> names;
    for (int32_t index = static_cast<int32_t>(timeline_.size()); index-- > 0;) {
      const TimelineEvent& event = timeline_[index];
      if (event.kind != TimelineEvent::Kind::kCall || !event.place || event.place->step >= end ||
          event.place->step < RoundOf(run_.sequence, end - 1))
        continue;
      names.emplace(OperationOf(event.call.code).name);
      for (const TracedInstruction& instruction : all()) {
        if (instruction.event >= index && instruction.core == event.core && Suspect(instruction.pc))
          break;
      }
    }
    if (diagnosis_.meeting.empty())
      diagnosis_.meeting = Join(Words(names.begin(), names.end()), " ");
  }

  Triage& triage_;
  const FailingRun& run_;
  const Image& image_;
  LockTracker locks_;
  AccessTrace trace_;
  std::vector<TimelineEvent> timeline_;
  Diagnosis diagnosis_;
  std::string holders_;  // In a deadlock: the functions that have taken the locks.
};

}  // namespace

Result<Diagnosis> DiagnoseAmongCores(Triage& triage, const FailingRun& failing_run) {
  return CoreDiagnoser(triage, failing_run).Diagnose();
}

}  // namespace ctxfuzz
