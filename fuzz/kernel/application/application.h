// `replay --application`: a finding as a small application, which is what a kernel's maintainer
// asks for, and a second opinion on it from QEMU.
#pragma once

#include "reports/report.h"
#include "reports/store.h"

namespace ctxfuzz {

// Replays the finding, writes its application into `folder`, builds that with the sources that the
// replay used, and runs it. The report says whether QEMU confirms the finding, and if not, why.
Result<Report> ReplayAsApplication(const StoredFinding& stored, const ReplayOptions& options,
                                   const Path& folder);

}  // namespace ctxfuzz
