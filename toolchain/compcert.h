// CompCert, whose driver takes few of GCC's options, and is built for one architecture and one way
// of passing floats. It writes assembly here, which the GNU assembler then reads for the core in
// hand, so that an instruction that the core lacks stops the build and not the run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "toolchain/config.h"

namespace ctxfuzz {

// `compiler` with the rest of its fields, if its command is a CompCert.
Result<std::optional<Compiler>> ProbeCompCert(Compiler compiler);

// Flags that CompCert has no word for, and no use, are left out. It gets all others, and so is the
// one to refuse what it cannot do.
Words CompCertFlags(const Words& flags);

// Why `compiler` cannot build for `target` with `flags`. Empty if it may.
std::string CompCertMismatch(const Target& target, const Compiler& compiler, const Words& flags);

// `assembly` without the directives that name an architecture, an FPU or a float ABI.
std::string WithoutArchitecture(std::string_view assembly);

}  // namespace ctxfuzz
