#include "toolchain/accepted_flags.h"

#include <map>
#include <mutex>

#include "base/process.h"

namespace ctxfuzz {
namespace {

Result<bool> Accepts(const Target& target, const Compiler& compiler, const std::string& flag) {
  static std::mutex mutex;
  static std::map<Words, bool> answers;
  Words command = compiler.command;
  Words flags = TargetFlags(target, compiler);
  flags.push_back(flag);
  Append(command, InDialect(compiler, flags));
  // Clang only warns of GCC's optimisation flags, which it ignores.
  if (compiler.is_clang()) command.emplace_back("-Werror=ignored-optimization-argument");
  Append(command, {compiler.is_compcert() ? "-S" : "-fsyntax-only", "empty.c"});
  const std::lock_guard lock(mutex);
  if (!answers.contains(command)) {
    ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
    RETURN_IF_ERROR(WriteFile(scratch.path() / "empty.c", ""));
    ASSIGN_OR_RETURN(const ProcessResult result,
                     RunProcess(command, {.directory = scratch.path()}));
    answers[command] = result.succeeded();
  }
  return answers[command];
}

}  // namespace

Status DropRejectedFlags(const Target& target, const Config& config, Words& flags, Words& dropped) {
  Words kept;
  for (const std::string& flag : flags) {
    bool accepted = true;
    if (!LastFlag({flag}, {"-f", "-m", "-O", "-std=", "--param="}).empty()) {
      ASSIGN_OR_RETURN(accepted, Accepts(target, config.compiler, flag));
    }
    if (accepted) kept.push_back(flag);
    if (!accepted && !HasWord(dropped, flag)) dropped.push_back(flag);
  }
  flags = std::move(kept);
  return Ok();
}

}  // namespace ctxfuzz
