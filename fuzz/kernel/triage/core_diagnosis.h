// Explains a failure on several cores: where each swap must come, which accesses it reorders, and
// in a deadlock who holds what.
#pragma once

#include "fuzz/kernel/triage/diagnosis.h"

namespace ctxfuzz {

Result<Diagnosis> DiagnoseAmongCores(Triage& triage, const FailingRun& failing_run);

}  // namespace ctxfuzz
