#include "oracle/scheduler/summarize.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz {
namespace {

// What `describe` says of each state, each text once.
std::string Alternatives(std::span<const State> states,
                         const std::function<std::string(const State&)>& describe) {
  Words texts;
  for (const State& state : states) {
    if (std::string text = describe(state); !HasWord(texts, text)) texts.push_back(std::move(text));
  }
  std::ranges::sort(texts);
  if (texts.size() > 1 && texts[0].empty()) {
    texts.erase(texts.begin());
    texts.emplace_back("nothing");
  }
  return Join(texts, " or ");
}

std::string StatusText(const AbstractTask& task) {
  switch (task.status) {
    case TaskStatus::kDormant:
      return "ended or never created";
    case TaskStatus::kReady:
      return "ready";
    case TaskStatus::kWaiting:
      return task.suspend_after_wait ? "waiting and suspended" : "waiting";
    case TaskStatus::kSuspended:
      return "suspended";
  }
  return "";
}

std::string CoresText(const State& state, TaskId id, int cores) {
  if (cores == 1) return "";
  CoreSet usable = 0;
  for (int i = 0; i < cores; ++i) usable |= state.MayUse(id, static_cast<Core>(i)) ? 1 << i : 0;
  return (usable + 1 == 1 << cores ? "" : ", kept to " + DescribeCores(usable)) +
         (state[id].unpreemptible ? ", not preemptible" : "");
}

std::string ContentsText(const State& state, const Call& call) {
  const ObjectKind kind = OperationOf(call.code).object;
  const int level = LevelOf(state, kind, call.object);
  const auto& messages = state.queues[call.object % kQueues].messages;
  switch (kind) {
    case ObjectKind::kSemaphore:
      return fmt::format("has the count {}", level);
    case ObjectKind::kQueue:
      return level == 0 ? "is empty"
                        : fmt::format("holds message{} {}", level == 1 ? "" : "s",
                                      fmt::join(std::span(messages).first(level), ", "));
    case ObjectKind::kFlags:
      return fmt::format("has the bits {:#x}", level);
    case ObjectKind::kTimer:
      return level == 0 ? "is stopped" : "expires in " + Plural(level, "tick");
    case ObjectKind::kStream:
      return "holds " + Plural(level, "byte");
    default:
      return level == kBlocks ? "is all in use"
                              : fmt::format("has {} in use", Plural(level, "block"));
  }
}

std::string WaitText(const State& state, TaskId id, const Call& call) {
  const AbstractTask& task = state[id];
  if (task.status != TaskStatus::kWaiting) return "";
  const Operation& operation = OperationOf(call.code);
  std::string text = fmt::format("the end of \"{}\"", Describe(call, 0));
  if (operation.Has(Parameter::kDelay)) text = "the end of its delay";
  if (operation.object != ObjectKind::kNone)
    text = (operation.Is(kSends) || call.code == Opcode::kStreamSend ? "room in " : "") +
           DescribeObject(call);
  if (operation.Has(Parameter::kMutex)) {
    const TaskId owner = state.mutexes[call.object].owner;

    if (owner != kNoTask) text += fmt::format(", which task {} holds", Index(owner));
  }
  if (task.ticks_left != kForever)
    text += fmt::format(" ({} left)", Plural(task.ticks_left, "tick"));
  return text;
}

std::string HeldText(const State& state, TaskId id) {
  Words held;
  for (int i = 0; i < kMutexes; ++i) {
    if (state.mutexes[i].owner == id) held.push_back(fmt::format("mutex {}", i));
  }
  if (state.locked_by == id) held.emplace_back("the scheduler lock");
  if (state[id].has_threshold) held.emplace_back("a preemption threshold");
  return Join(held, " and ");
}

}  // namespace

std::vector<TaskSummary> SummarizeTasks(std::span<const State> states, const Calls& calls,
                                        TaskSet also, const std::function<int(Urgency)>& priority,
                                        int cores) {
  std::vector<TaskSummary> tasks;
  for (int index = 0; index < kMaxTasks; ++index) {
    const auto id = static_cast<TaskId>(index);
    std::vector<State> alive(states.begin(), states.end());
    std::erase_if(alive, [&](const State& s) { return s[id].status == TaskStatus::kDormant; });
    if (alive.empty() && (also & Bit(id)) == 0) continue;
    const auto base = [&](const State& s) { return std::to_string(priority(s[id].base)); };
    const auto effective = [&](const State& s) {
      const int low = priority(s[id].urgency.low);
      const int high = priority(s[id].urgency.high);
      return low == high ? std::to_string(low)
                         : fmt::format("{} to {}", std::min(low, high), std::max(low, high));
    };
    tasks.push_back(
        {.task = index,
         .state = Alternatives(
             states, [&](const State& s) { return StatusText(s[id]) + CoresText(s, id, cores); }),
         .base_priority = Alternatives(alive, base),
         .priority = Alternatives(alive, effective),
         .waits_for =
             Alternatives(states, [&](const State& s) { return WaitText(s, id, calls[index]); }),
         .holds = Alternatives(states, [&](const State& s) { return HeldText(s, id); })});
  }
  return tasks;
}

std::string SummarizeObject(std::span<const State> states, const Call& call) {
  std::string text = Alternatives(states, [&](const State& s) { return ContentsText(s, call); });
  for (const std::string verb :
       {"has the count ", "has the bits ", "expires in ", "holds ", "has "}) {
    if (text.starts_with(verb)) text = ReplaceAll(text, " or " + verb, " or ");
  }
  return DescribeObject(call) + " " + text;
}

}  // namespace ctxfuzz
