// A bug of the emulator must not be reported as a compiler's, so QEMU runs the same image.
#pragma once

#include <optional>
#include <string>

#include "fuzz/compiler/screens/suspect_build.h"

namespace ctxfuzz::programs {

// Returns how QEMU contradicts the accusation, if it does. Otherwise adds to the evidence, or to
// the caveats where QEMU cannot tell. Also finds `interrupt_at`.
Result<std::optional<std::string>> ConfirmOnQemu(const Program& program, SuspectBuild& suspect);

// The image in which QEMU shows the failure: the suspect's, or one that takes an interrupt.
Result<Artifact> DemonstrationImage(const Program& program, const SuspectBuild& suspect);

}  // namespace ctxfuzz::programs
