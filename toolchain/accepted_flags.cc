#include "toolchain/accepted_flags.h"

#include <map>
#include <mutex>

#include "base/process.h"

namespace ctxfuzz {
namespace {

Result<bool> Accepts(const Target& target, const Compiler& compiler, const std::string& flag,
                     const std::string& file) {
  static std::mutex mutex;
  static std::map<Words, bool> answers;
  Words command = compiler.command;
  Words flags = TargetFlags(target, compiler);
  flags.push_back(flag);
  Append(command, InDialect(compiler, flags));
  // Clang only warns of GCC's optimisation flags, which it ignores.
  if (compiler.is_clang()) command.emplace_back("-Werror=ignored-optimization-argument");
  Append(command, {compiler.is_compcert() ? "-S" : "-fsyntax-only", file});
  const std::lock_guard lock(mutex);
  if (!answers.contains(command)) {
    ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
    RETURN_IF_ERROR(WriteFile(scratch.path() / file, ""));
    ASSIGN_OR_RETURN(const ProcessResult result,
                     RunProcess(command, {.directory = scratch.path()}));
    // A compiler that did not answer has rejected nothing.
    if (result.end != ProcessResult::End::kExited) {
      return Fail("{} did not finish when it was asked about {}", compiler.name, flag);
    }
    answers[command] = result.succeeded();
  }
  return answers[command];
}

}  // namespace

Status DropRejectedFlags(const Target& target, const Config& config, Unit& unit, Words& dropped) {
  Words kept;
  for (const std::string& flag : unit.flags) {
    bool accepted = true;
    if (!LastFlag({flag}, {"-f", "-m", "-O", "-std=", "--param="}).empty()) {
      ASSIGN_OR_RETURN(
          accepted, Accepts(target, config.compiler, flag, unit.is_cxx() ? "empty.cc" : "empty.c"));
    }
    if (accepted) kept.push_back(flag);
    if (!accepted && !HasWord(dropped, flag)) dropped.push_back(flag);
  }
  unit.flags = std::move(kept);
  return Ok();
}

}  // namespace ctxfuzz
