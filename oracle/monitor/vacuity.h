// Whether a run that broke no rule put the rules to the test.
//
// A rule is vacuous if nothing that happened could have broken it: the a of After(a) never came,
// or no deadline was ever met. An event that a rule only forbids may rightly never occur.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "oracle/ledger.h"
#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

// Skips {Topic::kMonitor, model.name} for each model with a vacuous rule, naming the events that
// never occurred and the nearest that did. Other events that never occurred become gaps. The
// caller requires or plans each model, and counts its checks.
//
// `marks` is as Monitor::marks() gives it for `models`. `trace_names` is every event of a recorded
// trace. Leave it out on the emulator, where a mistyped name is refused before the run.
void RecordVacuity(std::span<const Model> models, std::span<const uint8_t> marks, Ledger& ledger,
                   const std::optional<Words>& trace_names = std::nullopt);

// "'tkae' never occurred, and the nearest that did is 'take'", for each event of `model` that
// `trace_names` lacks and has a likely spelling of. An event that the model declares is as meant.
Words DescribeTypos(const Model& model, const Words& trace_names);

}  // namespace ctxfuzz::monitor
