// The subcommands. main.cc has the order in which --help lists them.
#pragma once

#include "cli/command.h"

namespace ctxfuzz {

Command BenchCommand();
Command CheckCommand();
Command DoctorCommand();
Command MergeCommand();
Command MonitorCommand();
Command ProgramsCommand();
Command ProveCommand();
Command ReduceCommand();
Command ReplayCommand();
Command ReportCommand();
Command RunCommand();
Command InitCommand();
Command KernelCommand();
Command SelftestCommand();
Command SwitchCommand();

}  // namespace ctxfuzz
