// What the contracts promise when a routine has reached a task.
#include "oracle/proof/run.h"

namespace ctxfuzz::proof {

void Run::AddRegisterGoals(std::vector<Goal>& goals, const Task& task, const Departure& departure) {
  const bool m = port_.target->thumb_only();
  const bool all =
      port_.contract != Contract::kCooperative && scenario_.routine != Scenario::Routine::kInit;
  const auto keep = [&](int index, const Term& holds) {
    if ((port_.reserved >> index & 1) == 0) goals.push_back({holds, "", index});
  };
  for (int i = 0; i < kPc; ++i) {
    if (i != kSp && (all || (kCalleeSavedCore >> i & 1) != 0)) keep(i, cpu_.r[i] == task.r[i]);
  }
  keep(kSp, cpu_.r[kSp] == Plus(task.stack, departure.sp_offset()));
  if (all) {
    keep(kPc, cpu_.pc == task.pc);
    const uint32_t rest = m ? 0 : kSystemMode | (departure.by_svc ? 1 << kIrqMaskBit : 0);
    keep(kPsr, cpu_.Psr() == (task.psr | Number(rest)));
  } else {
    keep(kPc, (cpu_.pc | AsBit(cpu_.thumb, 0)) == task.return_address && cpu_.it_state == 0);
  }
  if (!departure.has_floats()) return;
  for (size_t i = 0; i < cpu_.s.size(); ++i) {
    if (all || (i >= 16 && i < 32)) keep(static_cast<int>(kD0 + i / 2), cpu_.s[i] == task.s[i]);
  }
  const uint32_t bits = all ? UINT32_MAX : port_.preserves_fpscr ? kFpscrControlBits : 0;
  keep(kFpscr, Masked(cpu_.fpscr, bits) == Masked(task.fpscr, bits));
  if (m) goals.push_back({cpu_.fpca, "a task may lose its FP context"});
}

// These bring the core back to the state from which each routine is entered.
void Run::AddSystemGoals(std::vector<Goal>& goals) {
  const auto need = [&](bool holds, const char* otherwise) {
    goals.push_back({cpu_.pc.ctx().bool_val(holds), otherwise});
  };
  const bool m = port_.target->thumb_only(), preempts = port_.contract != Contract::kCooperative;
  const bool starts = scenario_.routine == Scenario::Routine::kStart;
  need(cpu_.exception == 0 && cpu_.mode == kSystemMode && cpu_.spsel == (m && preempts),
       "a task goes on in the wrong mode, or with the wrong stack pointer selected");
  need(!pendsv_pending_, "a PendSV is left pending, which is not modelled");
  if (port_.contract != Contract::kKernel)
    goals.push_back({cpu_.psplim == 0, "a stack limit is set, which is not modelled"});
  goals.push_back({(cpu_.basepri | cpu_.faultmask) == 0, "interrupts may stay masked"});

  const Terms stacks = m ? Terms{cpu_.other_sp}
                         : Terms{cpu_.banks.at(kIrqMode).sp, cpu_.banks.at(kSupervisorMode).sp};
  std::optional<Place> sp;
  for (size_t i = 0; preempts && i < stacks.size(); ++i) {
    sp = memory.Locate(stacks[i], 1);
    const bool own =
        sp && (sp->area == &memory.areas[2 + i] || (m && starts && sp->area == &memory.areas[3]));
    need(own && (starts ? sp->offset() <= 0 && sp->offset() % 8 == 0 : sp->offset() == 0),
         "a handler's sp is not as it was");
  }
  // The frame of ctxStart's own SVC may wait for ever, if MSP stays below it.
  const auto lazy = cpu_.lazy_area ? memory.Locate(*cpu_.lazy_area, 4) : std::nullopt;
  need(!cpu_.lazy_area ||
           (starts && sp && lazy && lazy->area == sp->area && lazy->offset() >= sp->offset()),
       "a lazy save of s0-s15 is left pending");
  if (!preempts) return;
  if (scenario_.routine == Scenario::Routine::kInit) {
    return goals.push_back(
        {cpu_.InterruptMask() == *callers_mask_, "it may change its caller's interrupt mask"});
  }

  goals.push_back({cpu_.primask == 0, "interrupts may stay masked"});
  goals.push_back(
      {*current_ == incoming().id, "the kernel's current task may not be the one that runs"});
  if (starts) return;
  need(scenario_.to_itself || !cpu_.monitor_open, "the exclusive monitor may stay open");
  need(m || scenario_.departure.by_svc || dispatched_,
       "an IRQ may go without a call of irqDispatch");
}

std::vector<Goal> Run::Goals() {
  std::vector<Goal> goals;
  const Context* const context = scenario_.incoming;
  if (context == nullptr || scenario_.routine == Scenario::Routine::kInit) {
    AddRegisterGoals(goals, setting_.old_task, scenario_.departure);
  } else if (context->departure) {
    AddRegisterGoals(goals, incoming(), *context->departure);
  } else {
    const std::optional<Place> sp = memory.Locate(cpu_.r[kSp], 1);
    const bool aligned =
        sp && sp->area == &memory.areas[1] && sp->offset() <= 0 && sp->offset() % 8 == 0;
    goals = {{(cpu_.pc | AsBit(cpu_.thumb, 0)) == incoming().entry && cpu_.it_state == 0,
              "a new task may not start at its entry"},
             {cpu_.pc.ctx().bool_val(aligned),
              "a new task's sp may not be a multiple of 8 in its stack"}};
    if (port_.contract == Contract::kPreemptive)
      goals.push_back({!BitOf(cpu_.status, kIrqMaskBit), "a new task may start with IRQs masked"});
  }
  AddSystemGoals(goals);
  return goals;
}

}  // namespace ctxfuzz::proof
