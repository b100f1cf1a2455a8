#include "fuzz/kernel/debug/session.h"

#include "emu/gdb/connection.h"
#include "fuzz/kernel/debug/recording.h"
#include "fuzz/kernel/triage/stored.h"
#include "fuzz/kernel/triage/straight_line.h"

namespace ctxfuzz {
namespace {

Result<std::unique_ptr<Recording>> RecordReplay(const Replayed& replayed) {
  if (!replayed.straight_line) return Recording::Make(replayed.build, replayed.run, {});
  ASSIGN_OR_RETURN(const StraightLine compiled,
                   CompileStraightLine(replayed.kernel, replayed.build, {replayed.run.sequence}));
  if (compiled.build.image == nullptr) return NothingBuilds(compiled.build);
  return Recording::Make(compiled.build, replayed.run, compiled.scripts[0]);
}

Status ServeReplay(const Replayed& replayed, const DebugOptions& debug) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Recording> recording, RecordReplay(replayed));
  gdb::Stub stub(*recording);
  if (debug.pipe) return gdb::ServeOnPipe(stub);
  return gdb::ServeOnLoopback(stub, debug.port, [&](uint16_t port) {
    const std::string command = QuoteWords({"gdb-multiarch", recording->image_path(), "-ex",
                                            fmt::format("target remote 127.0.0.1:{}", port)});
    fmt::print(stderr, "{}",
               Printable(fmt::format(
                   "The build with {} is stopped at its first step. Connect with:\n  {}\n",
                   replayed.build.config.label, command)));
  });
}

}  // namespace

Result<Report> DebugSequence(const StoredFinding& stored, const ReplayOptions& options,
                             const DebugOptions& debug) {
  return ReplaySequenceFor(stored, options,
                           [&](const Replayed& replayed) { return ServeReplay(replayed, debug); });
}

}  // namespace ctxfuzz
