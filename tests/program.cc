#include "tests/program.h"

#include "base/process.h"

namespace ctxfuzz {

nlohmann::json Invocation::Json() const {
  return nlohmann::json::accept(out) ? nlohmann::json::parse(out) : nlohmann::json();
}

Path ProgramPath() { return CTXFUZZ_PROGRAM; }

Invocation Ctxfuzz(const Scratch& scratch, const Words& arguments, const Words& environment) {
  Words command = {ProgramPath()};
  Append(command, arguments);
  const ProcessResult result = Must(RunProcess(
      command,
      {.directory = scratch.path(), .environment = environment, .time_limit = Seconds(600)}));
  return {result.end == ProcessResult::End::kExited ? result.code : -1, result.out, result.err};
}

}  // namespace ctxfuzz
