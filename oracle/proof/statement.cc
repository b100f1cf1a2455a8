#include "oracle/proof/statement.h"

#include <fmt/core.h>

namespace ctxfuzz::proof {
namespace {

std::string PreservedBy(const Port& port) {
  const bool m = port.target->thumb_only();
  std::string list;
  if (port.contract == Contract::kCooperative) {
    list = "r4-r11, sp, its return address";
    if (port.uses_fpu) list += port.preserves_fpscr ? ", d8-d15, FPSCR's control bits" : ", d8-d15";
    list.replace(list.rfind(", "), 2, " and ");
  } else {
    list = fmt::format("r0-r12, sp, lr, pc and {}, at both alignments of sp", m ? "xPSR" : "CPSR");
    if (port.uses_fpu)
      list +=
          m ? ", and if it has an FP context d0-d15 and FPSCR" : ", and all FP registers and FPSCR";
  }
  return port.reserved == 0 ? list
                            : fmt::format("{}, but for {}", list, ListRegisters(port.reserved));
}

}  // namespace

Words StatementOf(const Port& port) {
  Words lines = {"A task that is switched out and later in has back " + PreservedBy(port) + ".",
                 "A switch writes no live stack, and nothing that another task's restore reads. So "
                 "any number of switches may come between.",
                 "A switch to the running task keeps the same registers."};
  if (port.contract != Contract::kKernel)
    lines.emplace_back(
        "A task made by ctxInit starts at its entry, with sp a multiple of 8. ctxInit disturbs no "
        "other task.");
  if (port.contract != Contract::kCooperative) {
    lines.emplace_back(
        port.target->thumb_only()
            ? "This holds with a more urgent interrupt at any instruction where one is possible."
            : "IRQs stay masked throughout a switch, and no task resumes with another's exclusive "
              "monitor open.");
  }
  return lines;
}

Words AssumptionsOf(const Port& port, uint32_t depth, bool keeps_stack_top) {
  const bool m = port.target->thumb_only();
  Words lines = {m ? "Stacks overlap nothing, and that of the handlers has room."
                   : "Stacks overlap nothing, and have room for the handlers that run on them."};
  if (port.contract == Contract::kCooperative) lines = {"Stacks overlap nothing."};
  if (depth != 0) lines.push_back(fmt::format("A task's stack has {} bytes free below sp.", depth));
  if (keeps_stack_top)
    lines.emplace_back("A task leaves alone its stack above the sp with which it starts.");
  if (port.allocates())
    lines.emplace_back(
        "malloc succeeds, and gives memory that is aligned to 8 and overlaps nothing.");
  if (port.stack_check != 0) lines.emplace_back("The kernel's check for a stack overflow passes.");
  if (port.contract == Contract::kKernel) {
    Append(lines, {"The kernel may choose any task that this handler has switched out. A task's "
                   "first start is not proved.",
                   "Control blocks overlap nothing, and hold each field that the handler reaches "
                   "from their address.",
                   "The kernel leaves alone a suspended task's stack, and the fields in which the "
                   "handler stores its context. No interrupt changes the current task.",
                   "No stack limit or MPU region stands in the way."});
  } else {
    lines.emplace_back(
        "Only the port's routines write its data, and the stack of a task that is not running. Ids "
        "run from 0 to 31.");
  }
  if (port.contract == Contract::kCooperative) {
    lines.push_back(
        fmt::format("Tasks run {}, and call with sp a multiple of 8{}. No interrupt comes.",
                    m ? "privileged on MSP" : "in System mode",
                    m                     ? ""
                    : !port.thumb_callers ? ", from ARM code"
                    : !port.arm_callers   ? ", from Thumb code"
                                          : ""));
    return lines;
  }
  lines.emplace_back(
      m ? "Tasks run privileged on PSP, and PendSV has the lowest priority."
        : "Tasks run in System mode. An FIQ changes nothing that they or the port use.");
  lines.emplace_back(
      "The kernel's functions and other handlers keep to the AAPCS, and leave the masks as they "
      "were.");
  if (m && port.uses_fpu) lines.emplace_back("The FPU is on, with automatic and lazy stacking.");
  if (port.contract == Contract::kPreemptive)
    lines.emplace_back(m ? "The kernel asks for no switch during ctxInit or ctxStart."
                         : "No switch comes during ctxInit.");
  return lines;
}

}  // namespace ctxfuzz::proof
