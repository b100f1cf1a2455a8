#include "cli/commands.h"
#include "cli/parser.h"

int main(int argc, char** argv) {
  const std::vector<ctxfuzz::Command> commands = {
      ctxfuzz::SwitchCommand(),   ctxfuzz::KernelCommand(),   ctxfuzz::InitCommand(),
      ctxfuzz::SelftestCommand(), ctxfuzz::ProgramsCommand(), ctxfuzz::CheckCommand(),
      ctxfuzz::RunCommand(),      ctxfuzz::ReportCommand(),   ctxfuzz::MergeCommand(),
      ctxfuzz::MonitorCommand(),  ctxfuzz::ReplayCommand(),   ctxfuzz::ReduceCommand(),
      ctxfuzz::BenchCommand(),    ctxfuzz::DoctorCommand(),
  };
  return ctxfuzz::RunCommandLine(commands, CTXFUZZ_VERSION, argc, argv);
}
