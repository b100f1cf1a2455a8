#include "fuzz/kernel/triage/window.h"

#include "fuzz/kernel/triage/edits.h"
#include "fuzz/kernel/triage/signature.h"
#include "fuzz/kernel/triage/tuning.h"
#include "oracle/causes/race.h"

namespace ctxfuzz {
namespace {

// In guest instructions, for all interrupts together.
constexpr uint64_t kSlideInstructions = 10'000'000;
// In instructions: how far an interrupt is slid each way, and how much of each side is compared.
constexpr int kFarthestSlide = 1000;
constexpr size_t kLongestSide = 3000;
constexpr uint64_t kTracingCost = 10;  // Against a plain run.
constexpr size_t kMostSlid = 4;

// The code on one side of a race.
struct Side {
  std::vector<RaceInstruction> instructions;
  std::vector<std::vector<SourceFrame>> stacks;
  std::vector<uint32_t> addresses;

  void Add(const Tracer& tracer, size_t place, std::vector<SourceFrame> callers) {
    const TracedInstruction& traced = tracer.instructions()[place];
    std::ranges::copy(tracer.image().FramesAt(traced.pc), std::back_inserter(callers));
    RaceInstruction& instruction = instructions.emplace_back();
    instruction.interruptible = traced.interruptible;
    for (const SourceFrame& frame : callers) instruction.functions.push_back(frame.function);
    for (const TracedAccess& access : tracer.KernelAccesses(place)) {
      instruction.accesses.push_back(
          {access.address, access.size, access.write, tracer.image().VariableAt(access.address)});
    }
    stacks.push_back(std::move(callers));
    addresses.push_back(traced.pc);
  }
};

struct Slide {
  Place place;
  uint16_t earliest;
  uint16_t latest;
};

Sequence Retimed(Sequence sequence, Place place, int after) {
  InterruptAt(sequence, place).after = static_cast<uint16_t>(after);
  return sequence;
}

// The run of times around its own at which the sequence fails. Empty if it fails at rest too. It
// may do so by another fault, and then only a failure that runs no further line counts.
std::optional<Slide> SlideInterrupt(Triage& triage, Tracer& tracer, Sequence sequence, Place place,
                                    uint64_t limit) {
  const auto work = [&] {
    return triage.work() + kTracingCost * tracer.runner().counts().instructions;
  };
  limit += work();
  std::optional<Tracer::Predicates> own_run;
  const auto fails = [&](int after) {
    if (work() >= limit) return false;
    if (!own_run) return triage.Judge(Retimed(sequence, place, after)).has_value();
    return tracer.Run(Retimed(sequence, place, after)) &&
           std::ranges::none_of(tracer.FindPredicates(), [&](const auto& entry) {
             return entry.first.kind == RankedPredicate::Kind::kLineRuns &&
                    !own_run->contains(entry.first);
           });
  };
  if (fails(Interrupt::kAtRest)) {
    tracer.Run(sequence);
    own_run = tracer.FindPredicates();
    if (fails(Interrupt::kAtRest)) return std::nullopt;
  }
  const uint16_t own = InterruptAt(sequence, place).after;
  Slide slide = {place, own, own};
  while (slide.earliest > std::max(0, own - kFarthestSlide) && fails(slide.earliest - 1)) {
    --slide.earliest;
  }
  while (slide.latest < own + kFarthestSlide && fails(slide.latest + 1)) ++slide.latest;
  return slide;
}

// In a loop, the first time. A check may fire as it is taken, and then it is the last to land.
std::optional<size_t> LandingOf(Tracer& tracer, const Sequence& sequence, Place place, int after) {
  tracer.Run(Retimed(sequence, place, after));
  for (const Tracer::Landing& landing : tracer.landings()) {
    if (landing.place && landing.place->step == place.step &&
        landing.place->interrupt == place.interrupt) {
      return landing.before;
    }
  }
  return tracer.unclaimed().empty() ? std::nullopt
                                    : std::optional(tracer.unclaimed().back().before);
}

// The places of the instructions of the call or handler that the one at `inside` is part of.
std::vector<size_t> ContextAround(const Tracer& tracer, size_t inside) {
  const std::vector<TracedInstruction>& all = tracer.instructions();
  const TracedInstruction& own = all[inside];
  std::vector<size_t> places;
  for (const ptrdiff_t direction : {-1, 1}) {
    const size_t start = direction < 0 ? inside : inside + 1;
    for (size_t i = start; i < all.size() && places.size() < 2 * kLongestSide; i += direction) {
      if (all[i].depth < own.depth) break;
      if (all[i].depth > own.depth || (own.depth == 0 && all[i].task != own.task)) continue;
      if (InHarness(tracer.image(), all[i].pc)) break;
      if (direction < 0 && places.size() == kLongestSide) break;
      places.push_back(i);
    }
  }
  std::ranges::sort(places);
  return places;
}

Side VictimAt(const Tracer& tracer, const std::vector<size_t>& places) {
  Side victim;
  std::vector<size_t> calls;  // That have not returned, as places in `victim`.
  for (const size_t place : places) {
    const uint32_t pc = tracer.instructions()[place].pc;
    const auto returns = std::ranges::find_if(calls, [&](size_t call) {
      return pc == victim.addresses[call] + 2 || pc == victim.addresses[call] + 4;
    });
    calls.erase(returns, calls.end());
    victim.Add(tracer, place,
               calls.empty() ? std::vector<SourceFrame>() : victim.stacks[calls.back()]);
    if (tracer.IsCall(place)) calls.push_back(victim.addresses.size() - 1);
  }
  return victim;
}

// All that runs from `landing` until `held_up` does: the handler, and the tasks that it wakes.
Side IntruderAt(const Tracer& tracer, size_t landing, const TracedInstruction& held_up) {
  Side intruder;
  const std::vector<TracedInstruction>& all = tracer.instructions();
  for (size_t i = landing; i < std::min(all.size(), landing + kLongestSide); ++i) {
    if (all[i].pc == held_up.pc && all[i].depth == held_up.depth && all[i].task == held_up.task) {
      break;
    }
    if (!tracer.KernelAccesses(i).empty()) intruder.Add(tracer, i, {});
  }
  return intruder;
}

std::string DescribeAccess(const SharedAccess& access, const SourceFrame& frame) {
  return fmt::format(
      "{} {} {}", FormatCause(CauseOf(frame)), access.write ? "writes" : "reads",
      access.variable.empty() ? fmt::format("{:#010x}", access.address) : access.variable);
}

// The line in the function that is at fault says more than one in a helper that masks interrupts.
std::string DescribePoint(const Side& victim, size_t place, size_t depth) {
  const std::vector<SourceFrame>& stack = victim.stacks[place];
  return FormatCause(CauseOf(stack[std::min(depth, stack.size() - 1)]));
}

std::optional<Window> ExplainSlide(Tracer& tracer, const Sequence& sequence, const Slide& slide) {
  const std::optional<size_t> earliest = LandingOf(tracer, sequence, slide.place, slide.earliest);
  const std::optional<size_t> latest = LandingOf(tracer, sequence, slide.place, slide.latest);
  // Up to the interrupt, each of these runs is the same as the one that it does not disturb.
  tracer.Run(Retimed(sequence, slide.place, Interrupt::kAtRest));
  if (!earliest || !latest || *earliest >= tracer.instructions().size()) return std::nullopt;
  const size_t end = std::clamp(*latest + 1, *earliest + 1, tracer.instructions().size());
  Window window;
  std::optional<size_t> opens;
  for (size_t i = *earliest; i < end; ++i) {
    const uint32_t pc = tracer.instructions()[i].pc;
    window.instructions.insert(pc);
    if (!opens && !InHarness(tracer.image(), pc)) opens = i;
  }
  const std::string subject =
      fmt::format("the interrupt of step {} must land", tracer.instructions()[*earliest].step);
  if (!opens) {
    window.details = {{"window",
                       {fmt::format("{} in the task's own code, at one of {}", subject,
                                    Plural(end - *earliest, "instruction"))}}};
    return window;
  }

  const TracedInstruction held_up = tracer.instructions()[*earliest];
  const std::vector<size_t> places = ContextAround(tracer, *opens);
  const Side victim = VictimAt(tracer, places);
  const size_t first = std::ranges::lower_bound(places, *opens) - places.begin();
  const size_t last = std::ranges::lower_bound(places, end) - places.begin() - 1;
  tracer.Run(Retimed(sequence, slide.place, slide.earliest));
  window.despite_mask = std::ranges::any_of(tracer.landings(), [&](const Tracer::Landing& landing) {
    return landing.before == *earliest && landing.masked;
  });
  const Side intruder = IntruderAt(tracer, *earliest, held_up);
  const Race race = ExplainRace(victim.instructions, first, last, intruder.instructions);

  const size_t width = last - first + 1;
  window.causes = {victim.stacks[race.place][race.depth]};
  window.variable = race.variable;
  window.stack = victim.instructions[race.place].functions;
  window.stack.resize(race.depth + 1);
  window.details = {{"window",
                     {fmt::format("{} {}", subject,
                                  width == 1 ? "at one instruction"
                                             : fmt::format("within {} instructions", width)),
                      first == 0 ? "from the start of " + victim.stacks[0][0].function
                                 : "after  " + DescribePoint(victim, first - 1, race.depth),
                      "before " + DescribePoint(victim, last, race.depth)}}};
  window.confidence = "medium: the window is there, but no accesses conflict";
  if (const std::optional<Conflict>& conflict = race.conflict) {
    const SourceFrame& ours = victim.stacks[conflict->victim].back();
    const SourceFrame& theirs = intruder.stacks[conflict->intruder].back();
    window.causes.push_back(ours);
    window.details.push_back(
        {"conflict",
         {DescribeAccess(conflict->victim_access, ours),
          DescribeAccess(conflict->intruder_access, theirs) + ", once the interrupt has landed"}});
    window.confidence = conflict->victim + 1 == first
                            ? "high: the window opens at the access that conflicts"
                            : "medium: an access that conflicts is near the window";
  }
  return window;
}

}  // namespace

std::optional<Window> FindWindow(Triage& triage, Tracer& tracer, const Sequence& failing) {
  const std::vector<Place> timed = TimedInterrupts(failing);
  std::optional<Window> best;
  // One in the kernel goes before one in the harness. Among equals, the later interrupt wins.
  const auto order = [](const Window& window) {
    return std::pair(window.causes.empty(), window.instructions.size());
  };
  for (const Place place : std::span(timed).last(std::min(timed.size(), kMostSlid))) {
    const std::optional<Slide> slide = SlideInterrupt(
        triage, tracer, failing, place, kSlideInstructions / std::min(timed.size(), kMostSlid));
    std::optional<Window> window = slide ? ExplainSlide(tracer, failing, *slide) : std::nullopt;
    if (window && (!best || order(*window) <= order(*best))) best = std::move(window);
  }
  return best;
}

}  // namespace ctxfuzz
