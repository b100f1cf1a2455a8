// The states from which a port's routines are entered.
#include "arch/core.h"
#include "oracle/proof/run.h"

namespace ctxfuzz::proof {

using Routine = Scenario::Routine;

void Run::AssumeFacts(const std::vector<int>& facts, const Task& task) {
  for (const int index : facts) {
    const Fact& fact = setting_.facts[index];
    const auto place = memory.Locate(setting_.old_task.Rename(fact.address, task), fact.bytes);
    if (place) memory.Assume({*place, setting_.old_task.Rename(fact.value, task), index});
  }
}

// Of the last task of an id, the port's own data is still there, and a block from the heap.
void Run::AssumeFormerFacts(const std::vector<int>& facts) {
  const Task& old = setting_.old_task;
  const Terms lasting =
      setting_.block && setting_.block->from_heap ? old.lasting : Terms{old.id_symbol};
  const auto of_former = [&](const Term& term) {
    return Substitute(term, {old.id_symbol}, {incoming().id_symbol});
  };
  for (const int index : facts) {
    const Fact& fact = setting_.facts[index];
    if (!UsesOnly(fact.address, {old.id_symbol}) || !UsesOnly(fact.value, lasting)) continue;
    if (const auto place = memory.Locate(of_former(fact.address), fact.bytes))
      memory.Assume({*place, of_former(fact.value), index});
  }
}

// In ctxInit no other task is in reach, so its symbol stands for the block that the id had before.
Term Run::IncomingBlock() const {
  const bool initializes = scenario_.routine == Routine::kInit;
  if (allocated_ != 0) return incoming().block;
  if (setting_.block && setting_.block->from_heap)
    return initializes ? setting_.old_task.block : incoming().block;
  const bool is_new =
      initializes || (scenario_.incoming != nullptr && !scenario_.incoming->departure);
  return is_new ? incoming().stack : incoming().block;
}

bool Run::StartsBelowBlock() const {
  if (scenario_.routine == Routine::kInit || !z3::eq(IncomingBlock(), incoming().stack))
    return true;
  const std::optional<Place> sp = memory.Locate(cpu_.r[kSp], 1);
  return setting_.block && sp && sp->area == &memory.areas[1] &&
         sp->offset() <= setting_.block->first;
}

// The last is the one that malloc gives.
void Run::AddControlBlocks() {
  constexpr int32_t kLargestOfAKernel = 4096;
  const bool of_kernel = port_.contract == Contract::kKernel;
  const ControlBlock block =
      setting_.block.value_or(ControlBlock{false, 0, of_kernel ? kLargestOfAKernel : 0});
  const Task &old = setting_.old_task, &next = setting_.new_task;
  for (const Task* task : {&old, &next})
    memory.areas.push_back(
        {"a control block", of_kernel ? task->id : task->block, block.limit, false, block.first});
  if (!setting_.block) return;
  conditions.all.push_back(old.block != next.block);
  if (z3::eq(IncomingBlock(), next.stack)) conditions.all.push_back(old.block != next.stack);
  if (block.of_boot_task.value_or(0) % 8 == 0)
    conditions.all.push_back(!BitOf(old.block | next.block, 2));
}

void Run::EnterByCall(uint32_t function) {
  const Task& task = setting_.old_task;
  const bool m = port_.target->thumb_only();
  cpu_.r[kLr] = task.return_address;
  if (scenario_.routine == Routine::kStart) {
    cpu_.r[0] = incoming().id;
    if (m) cpu_.r[kSp] = setting_.handler_stack;
    if (!m) cpu_.SetFlags(Number(1 << kIrqMaskBit), 1 << kIrqMaskBit);
  } else {
    const bool initializes = scenario_.routine == Routine::kInit;
    cpu_.r[0] = initializes ? incoming().id : task.id;
    cpu_.r[1] = initializes ? incoming().entry : incoming().id;
    if (initializes) cpu_.r[2] = incoming().stack;
    callers_mask_ = Masked(Unknown(), m ? 1 : 1 << kIrqMaskBit);
    if (m) cpu_.primask = *callers_mask_;
    if (!m) cpu_.SetFlags(*callers_mask_, 1 << kIrqMaskBit);
    // A cooperative kernel runs on MSP.
    if (m && port_.contract == Contract::kPreemptive) cpu_.other_sp = setting_.handler_stack;
    cpu_.spsel = m && port_.contract == Contract::kPreemptive;
  }
  cpu_.Jump(Number(function));
}

void Run::EnterByException() {
  const Task& task = setting_.old_task;
  const bool m = port_.target->thumb_only();
  cpu_.pc = task.pc;
  cpu_.it_state = ItStateOf(task.psr);
  cpu_.monitor_open = port_.target->architecture != Architecture::kV5;
  if (m) {
    cpu_.other_sp = setting_.handler_stack;
    cpu_.spsel = true;
  } else {
    cpu_.thumb = BitOf(task.psr, 5);
    cpu_.SetFlags(Number(scenario_.departure.by_svc ? 1 << kIrqMaskBit : 0), 1 << kIrqMaskBit);
  }
  cpu_.EnterException(scenario_.departure.by_svc ? kSvCall : kPendSv);
  if (!m) return;
  cpu_.SetFlags(Unknown(), UINT32_MAX);
  if (scenario_.departure.floats != Departure::Float::kStacked) return;
  cpu_.PreserveFloatState();
  for (int i = 0; i < 16; ++i) cpu_.s[i] = Unknown();
}

void Run::Enter() {
  const Task& task = setting_.old_task;
  const Departure& departure = scenario_.departure;
  const bool initializes = scenario_.routine == Routine::kInit;
  const Context* const context = initializes ? nullptr : scenario_.incoming;
  const auto limit = [](const Departure& of) { return static_cast<int32_t>(of.sp_offset()); };
  memory.areas = {
      {"the old task's stack", task.stack, limit(departure)},
      {"the new task's stack", setting_.new_task.stack,
       limit(context != nullptr ? context->departure.value_or(Departure()) : Departure())},
      {"the handler's stack", setting_.handler_stack, 0},
      {"the handler's stack", setting_.svc_stack, 0}};
  AddControlBlocks();
  if (initializes && scenario_.incoming != nullptr) AssumeFormerFacts(scenario_.incoming->facts);
  if (context != nullptr) {
    if (!context->guard.is_true())
      conditions.all.push_back(task.Rename(context->guard, incoming()));
    AssumeFacts(context->facts, incoming());
  }
  if (scenario_.routine == Routine::kSwitch)
    scenario_.from_reset ? conditions.all.push_back(task.id == 0)
                         : AssumeFacts(setting_.running, task);
  if (port_.current != 0 && scenario_.routine != Routine::kInit)
    current_ = scenario_.routine == Routine::kStart ? incoming().id : task.id;

  cpu_.vectors = port_.map.vectors;
  cpu_.r = task.r;
  cpu_.r[kSp] = Plus(task.stack, departure.sp_offset());
  cpu_.s = task.s;
  cpu_.fpscr = task.fpscr;
  cpu_.fpca = task.id.ctx().bool_val(departure.has_floats());
  cpu_.SetFlags(task.psr, UINT32_MAX);
  cpu_.other_sp = Masked(Unknown(), ~3U);
  for (auto& [mode, bank] : cpu_.banks) bank = {Unknown(), Unknown(), Unknown()};
  cpu_.banks.at(kIrqMode).sp = setting_.handler_stack;
  cpu_.banks.at(kSupervisorMode).sp = setting_.svc_stack;

  if (scenario_.routine == Routine::kInit) return EnterByCall(port_.init);
  if (scenario_.routine == Routine::kStart) return EnterByCall(port_.start);
  if (port_.contract == Contract::kCooperative) return EnterByCall(port_.cooperative_switch);
  EnterByException();
}

}  // namespace ctxfuzz::proof
