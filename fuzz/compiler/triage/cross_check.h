// From the builds of one program to who, if anyone, is at fault.
//
// While all builds pass and agree, nothing more is done. Otherwise other compilers are called as
// witnesses, the builds vote, and whoever loses is accused only if the program passes the screens
// for undefined behaviour and QEMU does not contradict the emulator.
#pragma once

#include <string>
#include <vector>

#include "fuzz/compiler/screens/suspect_build.h"
#include "reports/report.h"

namespace ctxfuzz::programs {

struct Judgement {
  std::vector<SuspectBuild> suspects;  // One for each family and way of failing.
  std::string doubt;                   // Why the program proves nothing, if it does not.
  Ledger ledger;                       // What became of each build.
  std::optional<Execution> right;
  bool compared = false;  // Whether two builds or more had a say, witnesses included.
  size_t checked = 0;     // Builds that ran to their end, or that only had to compile.
};

// Only `trials` can be accused, never a witness. `call_witnesses` does so even if all agree.
Result<Judgement> CrossCheck(const Program& program, const std::vector<Trial>& trials, int jobs,
                             bool call_witnesses = false);

}  // namespace ctxfuzz::programs
