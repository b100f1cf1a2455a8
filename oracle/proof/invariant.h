// What memory holds between switches. No layout is assumed: the facts are guessed from what the
// routines write, and those that a run reads must then be shown to hold after every routine. One
// that does not is dropped, as in the Houdini algorithm. So a wrong guess cannot make a wrong
// proof.
#pragma once

#include "oracle/proof/run.h"

namespace ctxfuzz::proof {

// Where a proof fails.
struct Obstacle {
  std::string reason;
  Term condition;  // Under which it does.
  Scenario scenario;
  uint32_t pc = 0;
};

// Whether it speaks of a task's control block.
bool IsOfBlock(const Setting& setting, const Fact& fact);

// Each way in which a task may be stored. It also sets the facts of the running task.
std::vector<Context> GuessContexts(Setting& setting);

// Checks each fact that `runs` have used, and drops those that fail.
std::vector<Obstacle> DropFailingFacts(Setting& setting, const Runs& runs);

// That the task which `run` stores is stored in one of `contexts`.
Goal IsStored(const Setting& setting, const Run& run, const std::vector<Context>& contexts);

}  // namespace ctxfuzz::proof
