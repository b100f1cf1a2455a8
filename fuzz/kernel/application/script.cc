#include "fuzz/kernel/application/script.h"

#include <map>
#include <set>

namespace ctxfuzz {
namespace {

// The application's way to the kernel differs from the harness's, by fewer instructions than this.
constexpr uint64_t kSpareDelays = 200;

std::string InComment(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(Printable(text), "*/", "* /"), "/*", "/ *"), "\n", " ");
}

std::string InQuotes(std::string_view text) {
  return '"' + ReplaceAll(ReplaceAll(InComment(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string TaskInC(TaskId task) {
  return task == kNoTask ? "APP_IDLE" : std::to_string(Index(task));
}

std::string CallInC(const CourseCall& call, std::string_view function) {
  const Operation& operation = OperationOf(call.call.code);
  Words arguments;
  for (const uint32_t value : call.arguments) {
    const bool forever = value == CF_FOREVER && call.call.ticks == kForever;
    arguments.push_back(forever ? "CF_FOREVER" : std::to_string(static_cast<int32_t>(value)));
  }
  if (operation.Has(Parameter::kNewTask)) {
    function = "cf_create";
    arguments.push_back(
        fmt::format("app_task_{0}, app_stacks[{0}], {1}", Index(call.call.task), call.stack_size));
  }
  return fmt::format("{}({}){}", function, Join(arguments, ", "),
                     operation.returns == Returns::kStatus ? " != 0" : "");
}

// Those of the checkpoint's interrupts that are timed, or those that are not.
Words PendStatements(const Checkpoint& checkpoint, bool timed) {
  Words lines;
  Words texts;
  for (const CourseCall& interrupt : checkpoint.interrupts) {
    if (interrupt.timed != timed) continue;
    lines.emplace_back(interrupt.line == Line::kTick  ? "APP_TICK"
                       : interrupt.line == Line::kLow ? "APP_LOW"
                                                      : "APP_HIGH");
    texts.push_back(interrupt.text);
  }
  if (lines.empty()) return {};
  return {fmt::format("/* {} */", InComment(Join(texts, "; "))),
          fmt::format("app_pend{}({});", timed ? "_soon" : "", Join(lines, " | "))};
}

// What the task that is at `checkpoint` does, up to and with its next check.
Words StatementsAfter(const Checkpoint& checkpoint) {
  Words lines = PendStatements(checkpoint, true);
  Append(lines, PendStatements(checkpoint, false));
  const TaskId task = checkpoint.seen.task;
  if (task == kNoTask) return lines;
  std::string result = "APP_ANY";
  if (checkpoint.call) {
    const Operation& operation = OperationOf(checkpoint.call->call.code);
    const std::string call = CallInC(*checkpoint.call, operation.from_task);
    lines.push_back(fmt::format("/* {} */", InComment(checkpoint.call->text)));
    if (operation.returns == Returns::kNothing) {
      lines.push_back(call + ";");
    } else {
      result = call;
    }
  }
  lines.push_back(fmt::format("app_check({}, {});", Index(task), result));
  return lines;
}

std::string Indented(const Words& lines, int columns) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", columns, line);
  return text;
}

std::string SwitchOn(std::string_view value, const std::map<size_t, Words>& cases) {
  if (cases.empty()) return "";
  std::string text = fmt::format("  switch ({}) {{\n", value);
  for (const auto& [number, lines] : cases)
    text += fmt::format("    case {}:\n{}      break;\n", number, Indented(lines, 6));
  return text + "  }\n";
}

// The n-th call of the function runs the n-th of `bodies`.
std::string FunctionOfTurns(const std::string& name, const std::vector<Words>& bodies) {
  std::string body = bodies.empty() ? "" : Indented(bodies[0], 2);
  if (bodies.size() > 1) {
    std::map<size_t, Words> cases;
    for (const Words& lines : bodies) cases.emplace(cases.size() + 1, lines);
    body = "  static int turn;\n" + SwitchOn("++turn", cases);
  }
  return fmt::format("\nstatic void {}(void) {{{}{}}}\n", name, body.empty() ? "" : "\n", body);
}

std::string CheckedCallInC(const CourseCall& call, std::string_view function) {
  const std::string text = CallInC(call, function);
  return call.result ? fmt::format("app_check_handler({}, {});", text, *call.result)
                     : fmt::format("(void)({});", text);
}

// A callback, or a sleep, comes only where the finding has it.
std::string KernelHooks(const Course& course) {
  std::map<size_t, Words> callbacks;
  std::map<size_t, Words> sleeps;
  for (size_t check = 1; const Checkpoint& checkpoint : course.checkpoints) {
    for (const CourseCall& event : checkpoint.by_kernel) {
      if (event.call.code == Opcode::kSleep) {
        sleeps[sleeps.size()] = {fmt::format(
            "if (app_checks == {0} && ticks >= {1}) return ++turn, {1};", check, event.call.value)};
      } else if (event.call.code == Opcode::kTimerCallback) {
        callbacks[callbacks.size() + 1] = {
            fmt::format("app_check_handler(timer, {});", event.call.object)};
      } else {
        callbacks.rbegin()->second.push_back(
            CheckedCallInC(event, OperationOf(event.call.code).from_task));
      }
    }
    ++check;
  }
  return "\nvoid cf_timer_fired(uint32_t timer) {\n  app_callbacks = app_callbacks + 1;\n" +
         SwitchOn("app_callbacks", callbacks) + "}\n\nuint32_t cf_sleep(uint32_t ticks) {\n" +
         (sleeps.empty() ? "" : "  static int turn;\n") + SwitchOn("turn", sleeps) +
         "  return 0;\n}\n";
}

std::string HandlerOf(const Course& course, Line line, const std::string& name) {
  std::vector<Words> turns;
  for (const Checkpoint& checkpoint : course.checkpoints) {
    for (const CourseCall& interrupt : checkpoint.interrupts) {
      if (interrupt.line != line) continue;
      turns.push_back({CheckedCallInC(interrupt, OperationOf(interrupt.call.code).from_handler)});
    }
  }
  return FunctionOfTurns(name, turns);
}

std::string OutcomeTable(const Course& course) {
  std::string rows;
  int callbacks = 0;
  const auto add = [&](size_t check, const std::string& task, std::optional<uint32_t> result,
                       std::string_view verdict) {
    rows += fmt::format("    {{{}, {}, {}, APP_{}, {}}},\n", check, task,
                        result ? std::to_string(*result) : "APP_ANY", verdict, callbacks);
  };
  const size_t count = course.checkpoints.size();
  const bool last_is_wrong = course.failure.kind == FindingKind::kSchedule;
  for (size_t check = 1; check <= count; ++check) {
    const auto& [seen, starts, allowed, call, interrupts, by_kernel] =
        course.checkpoints[check - 1];
    const bool wrong = last_is_wrong && check == count;
    // If the task should not run at all, its result does not matter.
    const bool may_run = std::ranges::count(allowed, seen.task, &RestOutcome::task) != 0;
    add(check, TaskInC(seen.task), may_run ? seen.result : std::nullopt,
        wrong ? "THE_BUG" : "EXPECTED");
    for (const RestOutcome& other : allowed) {
      if (other != seen) add(check, TaskInC(other.task), other.result, "ALSO_RIGHT");
    }
    // What went wrong lies on the way here, such as a handler's result.
    if (wrong && allowed.empty()) add(check, "APP_ANYONE", {}, "ALSO_RIGHT");
    for (const CourseCall& event : by_kernel)
      callbacks += event.call.code == Opcode::kTimerCallback;
  }
  if (course.failure.kind == FindingKind::kHang && !course.may_idle)
    add(count + 1, "APP_IDLE", {}, "THE_BUG");
  if (!last_is_wrong) add(count + 1, "APP_ANYONE", {}, "ALSO_RIGHT");
  return "const struct app_outcome app_outcomes[] = {\n    /* check, task, result, verdict, "
         "callbacks */\n" +
         rows + "    {0, 0, 0, APP_EXPECTED, 0},\n};\n";
}

// For each task, the statements of each time that it is started.
using Lives = std::map<TaskId, std::vector<Words>>;

Lives LivesOf(const Course& course, std::map<size_t, Words>& when_idle) {
  Lives lives;
  const auto start = [&](TaskId task) {
    lives[task].push_back({fmt::format("app_check({}, APP_ANY);", Index(task))});
  };
  std::set<TaskId> unstarted;
  for (size_t i = 0; i < course.checkpoints.size(); ++i) {
    const Checkpoint& checkpoint = course.checkpoints[i];
    const TaskId task = checkpoint.seen.task;
    if (checkpoint.starts) start(task);
    if (checkpoint.starts) unstarted.erase(task);
    if (checkpoint.call && OperationOf(checkpoint.call->call.code).Has(Parameter::kNewTask))
      unstarted.insert(checkpoint.call->call.task);
    if (course.failure.kind == FindingKind::kSchedule && i + 1 == course.checkpoints.size()) break;
    Words& lines = task == kNoTask ? when_idle[i + 1] : lives[task].back();
    if (task != kNoTask) lines.back() += fmt::format(" /* Check {}. */", i + 1);
    if (course.clock && i == course.first_after_boot)
      lines.push_back(fmt::format("app_tick_count = {:#x};", course.clock->second));
    Append(lines, StatementsAfter(checkpoint));
  }
  // A kernel without the bug may run them.
  for (const TaskId task : unstarted) start(task);
  Words& first = lives[TaskId{0}].front();
  if (course.has_started) first.insert(first.begin(), "cf_started();");
  first.insert(first.begin(), "app_take_over_tick();");
  return lives;
}

}  // namespace

std::string ScriptSettings(const Course& course) {
  std::map<size_t, Words> unused;
  const size_t fault_after = course.checkpoints.size();
  const std::pair<const char*, std::string> settings[] = {
      {"BUG", InQuotes(course.failure.title)},
      {"TASKS", std::to_string(Index(LivesOf(course, unused).rbegin()->first) + 1)},
      {"STACK_SIZE", std::to_string(course.stack_size)},
      {"FIRST_PRIORITY", std::to_string(course.first_priority)},
      {"LOW_PRIORITY", fmt::format("{:#x}u", (course.max_call_priority + 0x100) / 2)},
      {"HIGH_PRIORITY", fmt::format("{:#x}u", course.max_call_priority)},
      {"FAULT_AFTER",
       course.failure.kind == FindingKind::kFault
           ? fmt::format("{} /* The bug is a fault after this check. */", fault_after)
           : "(-1) /* The bug is no fault. */"},
      {"DELAYS", std::to_string(course.delay ? 2 * (*course.delay + kSpareDelays) : 0)}};
  std::string text;
  for (const auto& [name, value] : settings)
    text += fmt::format("#define APP_{} {}\n", name, value);
  return text;
}

std::string ScriptFunctions(const Course& course) {
  std::map<size_t, Words> when_idle;
  const Lives lives = LivesOf(course, when_idle);
  std::string text = "\n/*** The finding ***/\n\n" + OutcomeTable(course) + "\n";
  if (const auto& clock = course.clock) {
    text += fmt::format("extern volatile uint{}_t app_tick_count __asm__({});\n",
                        8 * clock->first.size, InQuotes(clock->first.name));
  }
  for (const auto& [task, unused] : lives) {
    if (task != TaskId{0}) text += fmt::format("static void app_task_{}(void);\n", Index(task));
  }
  for (const auto& [task, bodies] : lives)
    text += FunctionOfTurns(fmt::format("app_task_{}", Index(task)), bodies);
  text += HandlerOf(course, Line::kLow, "app_low_handler");
  text += HandlerOf(course, Line::kHigh, "app_high_handler");
  text += KernelHooks(course);
  return text + "\nstatic void app_when_idle(void) {\n" + SwitchOn("app_checks", when_idle) + "}\n";
}

}  // namespace ctxfuzz
