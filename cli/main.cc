#include "cli/commands.h"
#include "cli/parser.h"
#include "toolchain/compiler.h"

int main(int argc, char** argv) {
  ctxfuzz::UseUnpackedCompilers();
  const std::vector<ctxfuzz::Command> commands = {
      ctxfuzz::SwitchCommand(), ctxfuzz::KernelCommand(),   ctxfuzz::ProveCommand(),
      ctxfuzz::InitCommand(),   ctxfuzz::SelftestCommand(), ctxfuzz::ProgramsCommand(),
      ctxfuzz::CheckCommand(),  ctxfuzz::RunCommand(),      ctxfuzz::ReportCommand(),
      ctxfuzz::MergeCommand(),  ctxfuzz::MonitorCommand(),  ctxfuzz::ReplayCommand(),
      ctxfuzz::ReduceCommand(), ctxfuzz::BenchCommand(),    ctxfuzz::DoctorCommand(),
  };
  return ctxfuzz::RunCommandLine(commands, CTXFUZZ_VERSION, argc, argv);
}
