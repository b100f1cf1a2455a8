// One path through one routine of a port: an entry state, the instructions, and what the kernel and
// interrupts do in between. run.cc has the instructions, entry.cc the entry states, accesses.cc the
// loads and stores, calls.cc the functions that are not run, and goals.cc what must hold at the
// end.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "oracle/proof/memory.h"
#include "oracle/proof/task.h"

namespace ctxfuzz::proof {

// When a fact about memory holds. The last three say that a variable has its initial value: that of
// an id which no task has had, or one of no task.
enum class Phase : uint8_t { kNew, kRunning, kSuspended, kUnused, kAlways, kBeforeStart };

// In terms of the old task. It is said of any task for which `guard` holds.
struct Fact {
  Phase phase;
  Departure departure;  // Of one that is suspended.
  Term guard, address;
  uint32_t bytes;
  Term value;
  bool dropped = false;  // It does not always hold.
};

// One way in which a task that is not running may be stored.
struct Context {
  std::optional<Departure> departure;  // Empty for a new task.
  Term guard;
  std::vector<int> facts{};
};

// Memory that ctxInit sets aside for each task, and that the port reaches through a pointer.
struct ControlBlock {
  bool from_heap;        // Otherwise it is the top of the task's stack, which is then its address.
  int32_t first, limit;  // Offsets from that address.
  // A cooperative kernel's first task gets no ctxInit. A variable of the port stands in.
  std::optional<uint32_t> of_boot_task{};
};

// What all runs of a proof share.
struct Setting {
  // Its place in `facts`, where it is added unless it is there.
  int Intern(const Fact& fact);

  const Port& port;
  Solver& solver;
  Task old_task, new_task, other_task;
  Term handler_stack, svc_stack;  // With banked modes, the first is that of IRQ mode.
  Bases bases{solver};
  std::optional<ControlBlock> block{};
  std::deque<Fact> facts{};
  std::map<std::tuple<Phase, Departure, unsigned, unsigned, uint32_t, unsigned>, int> places{};
  std::vector<int> running{};  // The facts of the task that runs.
};

struct Scenario {
  enum class Routine : uint8_t { kInit, kStart, kSwitch };
  Routine routine = Routine::kSwitch;
  Departure departure{};
  // Null if nothing is known of the new task. For ctxInit, how the last task of that id is stored.
  const Context* incoming = nullptr;
  bool to_itself = false;
  bool from_reset = false;  // Memory is as the image has it.
};

struct Goal {
  Term holds;
  std::string otherwise;
  int index = -1;  // Of the register that it is about.
};

class Run : private Environment {
 public:
  // It takes the branches of `choices`, and after those the first that is possible.
  Run(Setting& setting, const Scenario& scenario, std::vector<bool> choices);

  // Those of the runs that take the other side of a branch.
  std::vector<std::vector<bool>> Execute();
  void GiveUp(const std::string& reason) { stuck_ = {reason}; }
  std::vector<Goal> Goals();

  const Scenario& scenario() const { return scenario_; }
  const Task& incoming() const {
    return scenario_.to_itself ? setting_.old_task : setting_.new_task;
  }
  // The address of that task's control block.
  Term IncomingBlock() const;
  // The size of what it got from malloc, or 0.
  int32_t allocated() const { return allocated_; }
  // Whether a new task's sp starts below a control block at the top of its stack.
  bool StartsBelowBlock() const;
  // Whether it reached a task. Otherwise it is stuck, or was cut in an idle loop.
  bool ended() const { return ended_; }
  const std::optional<Stuck>& stuck() const { return stuck_; }
  uint32_t last_pc() const { return last_pc_; }
  // How far below a task's sp it has gone.
  uint32_t depth() const { return depth_; }

  Conditions conditions;
  Memory memory;

 private:
  Term Load(const Term& address, uint32_t bytes) override;
  void Store(const Term& address, uint32_t bytes, const Term& value) override;
  bool Decide(const Term& condition) override;
  uint32_t Resolve(const Term& word, const char* what) override;
  Term Unknown() override;

  Term Number(uint32_t value) const { return Word(setting_.solver.context(), value); }
  std::optional<Term> AsFact(Phase phase, const Term& address, uint32_t bytes, uint32_t value);
  std::optional<Term> InitialValueOfUnusedId(const Place& place);
  Term InitialValue(const Place& place);
  std::optional<Term> LoadFromTable(const Term& address, uint32_t bytes);
  Place PlaceOf(const Term& address, uint32_t bytes, const char* verb);
  Term LoadFixed(uint32_t address, uint32_t bytes);
  void StoreFixed(uint32_t address, uint32_t bytes, const Term& value);
  Term ReadChoice();

  void Enter();
  void AddControlBlocks();
  void AssumeFacts(const std::vector<int>& facts, const Task& task);
  void AssumeFormerFacts(const std::vector<int>& facts);
  void EnterByCall(uint32_t function);
  void EnterByException();

  void ClobberBelow(Term sp);
  void LetInterruptsIn();
  void ReturnFromCall();
  void CallKernel(bool selects);
  void Allocate(bool zeroes);
  bool Repeats();
  void Step();

  void AddRegisterGoals(std::vector<Goal>& goals, const Task& task, const Departure& departure);
  void AddSystemGoals(std::vector<Goal>& goals);

  Setting& setting_;
  const Port& port_;
  Scenario scenario_;
  Processor cpu_;

  std::vector<bool> choices_;
  size_t choices_made_ = 0;
  std::vector<std::vector<bool>> alternatives_;
  int unknowns_ = 0;

  std::optional<Term> current_;       // What the kernel's variable holds.
  std::optional<Term> callers_mask_;  // PRIMASK, or the I bit.
  bool selected_ = false;
  bool choice_is_stale_ = false;  // An interrupt may have changed the kernel's mind.
  bool dispatched_ = false;
  bool pendsv_pending_ = false;
  int32_t allocated_ = 0;
  int idle_reads_ = 0;
  std::map<uint32_t, std::pair<Terms, int>> loop_heads_;  // The state there, and `idle_reads_`.

  bool ended_ = false;
  std::optional<Stuck> stuck_;
  uint32_t last_pc_ = 0;
  uint32_t depth_ = 0;
};

using Runs = std::vector<std::unique_ptr<Run>>;

// All paths of `scenario`. If they are too many, the last is stuck on that.
Runs Explore(Setting& setting, const Scenario& scenario);

}  // namespace ctxfuzz::proof
