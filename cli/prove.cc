#include <algorithm>

#include "cli/commands.h"

namespace ctxfuzz {
namespace {

const Words kOptionsOfPorts = {"--port", "--cooperative", "--preserve", "--fault"};
const Words kOptionsOfKernels = {
    "--api",  "--compile-commands", "--filter", "--source", "--macro", "--image", "--pin",
    "--skip", "--current",          "--next"};

// It is `switch --prove` or `kernel --prove`, without the options that are only for fuzzing.
Result<int> ProvePort(const Arguments& given) {
  Arguments arguments = given;
  arguments.values["--prove"];
  const auto is_given = [&](const std::string& name) { return arguments.Has(name); };
  const auto of_port = std::ranges::find_if(kOptionsOfPorts, is_given);
  const auto of_kernel = std::ranges::find_if(kOptionsOfKernels, is_given);
  if (of_kernel == kOptionsOfKernels.end()) return SwitchCommand().run(arguments);
  if (of_port != kOptionsOfPorts.end())
    return Fail("{} is for a port, and {} for a kernel. Give one of them", *of_port, *of_kernel);
  return KernelCommand().run(arguments);
}

}  // namespace

Command ProveCommand() {
  std::vector<Option> options;
  for (const Option& option : SwitchCommand().options) {
    if (HasWord(kOptionsOfPorts, option.name) || option.name == "-I" || option.name == "-D")
      options.push_back(option);
  }
  for (const Option& option : KernelCommand().options) {
    if (HasWord(kOptionsOfKernels, option.name)) options.push_back(option);
  }
  return {.name = "prove",
          .summary = "Prove a context switch for all values, or refute it",
          .examples = {"ctxfuzz prove --port my_switch.S --target cortex-m4f",
                       "ctxfuzz prove --target all",
                       "ctxfuzz prove --api freertos --compile-commands build"},
          .common = kAllCommonOptions,
          .options = options,
          .run = ProvePort};
}

}  // namespace ctxfuzz
