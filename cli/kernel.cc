#include "fuzz/kernel/build/firmware/import.h"

#include "cli/commands.h"
#include "cli/sequence_options.h"

namespace ctxfuzz {
namespace {

Result<int> Kernel(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const ImportedKernel imported, ImportKernelOf(arguments));
  return FuzzKernel(imported.kernel, imported.choices, arguments,
                    !arguments.Has("--no-straight-line"),
                    {.ledger = imported.ledger, .notes = imported.notes});
}

}  // namespace

Command KernelCommand() {
  std::vector<Option> options = KernelOptions();
  options.push_back(
      {"--no-straight-line", Option::Kind::kFlag, "", "Do not compile sequences to direct calls"});
  return {.name = "kernel",
          .summary = "Fuzz your own kernel, as your firmware builds it",
          .examples =
              {"ctxfuzz kernel --api freertos --compile-commands build/compile_commands.json",
               "ctxfuzz kernel --api cmsis-rtos2 --compile-commands build --filter Middlewares/",
               "ctxfuzz kernel --api binding.c --source os.c --source port.S -I inc --target "
               "cortex-m4f"},
          .common = kAllCommonOptions,
          .options = WithSequenceOptions(options),
          .run = Kernel};
}

}  // namespace ctxfuzz
