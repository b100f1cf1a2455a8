// From a machine that has stopped by itself to a failure.
#pragma once

#include "fuzz/kernel/run/run_context.h"

namespace ctxfuzz {

// For a hang this steps the machine on, so it is of no further use until it is restored.
Failure FailureOfStop(RunContext& run, const Stop& stop);
// The same when none of several cores gets any further, and some are not at rest.
Failure FailureOfStandstill(RunContext& run);
// "other_core_ready", "tasks+0x10", "the peripheral register at 0x40021000".
std::string NameAddress(const Image& image, uint32_t address);

// Adds what a user needs to know about a failure before the first task.
void ExplainFailedStart(const RunContext& run, Failure& failure);

// A sentence on where code that is no kernel's has stopped. The machine is of no further use until
// it is restored.
std::string DescribeStuckCode(const Target& target, const Image& image, Machine& machine,
                              const Stop& stop);

}  // namespace ctxfuzz
