#include "cli/commands.h"
#include "cli/sequence_options.h"
#include "fuzz/kernel/build/port.h"

namespace ctxfuzz {
namespace {

// A fault brings the target and the configuration that show it, unless the user names others.
Result<int> SwitchWithFault(Arguments arguments) {
  ASSIGN_OR_RETURN(Fault fault, FindFault(arguments.Text("--fault")));
  ASSIGN_OR_RETURN(const int cores, ReadCores(arguments));
  if (!fault.smp && (cores > 1 || arguments.Has("--one-priority")))
    return Fail("{} is a fault of a kernel for one core", fault.name);
  if (cores > 1) fault.smp->cores = cores;
  if (arguments.Has("--one-priority")) fault.smp->one_priority = true;
  if (!arguments.Has("--target")) {
    ASSIGN_OR_RETURN(arguments.targets[0], FindTarget(fault.target));
  }
  if (arguments.cc.empty() && !arguments.builds) arguments.cc = {fault.cc};
  ASSIGN_OR_RETURN(const std::vector<TargetConfig> choices,
                   ChooseTargetConfigs(arguments, arguments.targets, {}));
  ASSIGN_OR_RETURN(const KernelUnderTest kernel, KernelWithFault(fault));
  return FuzzKernel(kernel, choices, arguments,
                    fault.straight_line || arguments.Has("--straight-line"));
}

Result<int> Switch(const Arguments& given) {
  Arguments arguments = given;
  const Words ports = arguments.List("--port");
  for (const char* name : {"--wheel", "--gic", "--mpu"}) {
    for (const char* other : {"--port", "--cooperative", "--fault", "--wheel", "--gic", "--mpu"}) {
      if (arguments.Has(name) && arguments.Has(other) && std::string_view(name) != other)
        return Fail("{} runs built-in code as it is, so it cannot go with {}", name, other);
    }
  }
  if (arguments.Has("--fault")) {
    if (!ports.empty())
      return Fail("--fault plants a fault in the built-in code, so it cannot go with --port");
    return SwitchWithFault(arguments);
  }
  ASSIGN_OR_RETURN(const int cores, ReadCores(arguments));
  if (cores == 1 && arguments.Has("--one-priority")) return Fail("--one-priority needs --cores");
  for (const char* name : {"--port", "--cooperative", "--wheel", "--mpu"}) {
    if (cores > 1 && arguments.Has(name)) {
      return Fail(
          "--cores runs the built-in SMP kernel on its own ports, so it cannot go with {}. For "
          "your own port, use `ctxfuzz kernel`",
          name);
    }
  }
  const bool wheel = arguments.Has("--wheel");
  const Hardware hardware = arguments.Has("--gic")   ? Hardware::kGic
                            : arguments.Has("--mpu") ? Hardware::kMpu
                                                     : Hardware::kPlain;
  if (hardware == Hardware::kGic && !arguments.Has("--target")) {
    ASSIGN_OR_RETURN(arguments.targets[0], FindTarget("cortex-a9"));
  }
  ASSIGN_OR_RETURN(
      const std::vector<TargetConfig> choices,
      ChooseTargetConfigs(arguments, arguments.targets, ports.empty() ? MatrixAxes() : PortAxes()));
  KernelUnderTest kernel = cores > 1 ? SmpKernel({cores, arguments.Has("--one-priority")})
                           : wheel   ? WheelKernel()
                                     : ReferenceKernel(!arguments.Has("--cooperative"), hardware);
  if (!ports.empty()) {
    ASSIGN_OR_RETURN(kernel, KernelWithPort(ports, PreprocessorFlags(arguments), choices));
  }
  kernel.traits.preserve_fpscr |= arguments.Has("--preserve");
  return FuzzKernel(kernel, choices, arguments, arguments.Has("--straight-line"));
}

}  // namespace

Command SwitchCommand() {
  using enum Option::Kind;
  return {
      .name = "switch",
      .summary = "Fuzz a context switch, built in or your own, under the reference kernel",
      .examples = {"ctxfuzz switch --target all --time 1m",
                   "ctxfuzz switch --port my_switch.S --target cortex-m4f",
                   "ctxfuzz switch --cores 2 --target cortex-m33",
                   "ctxfuzz switch --port pendsv.S --cc \"clang-19 -Os\" --sweep"},
      .common = kAllCommonOptions,
      .options = WithSequenceOptions(
          {{"--port", kList, "FILE", "A .S, .s or .c file of your port. Repeat it for more"},
           {"--cooperative", kFlag, "", "Without --port: use the built-in cooperative port"},
           {"--wheel", kFlag, "", "Run the second built-in kernel, on its own port"},
           {"--gic", kFlag, "", "Use the built-in port whose interrupts nest, for a Cortex-A or R"},
           {"--mpu", kFlag, "",
            "Use the built-in port whose tasks are unprivileged, for a Cortex-M"},
           {"--one-priority", kFlag, "", "With --cores: tasks of one priority run at a time"},
           {"--preserve", kList, "WHAT", "More that a cooperative port must keep", {"fpscr"}},
           {"--fault", kText, "NAME", "Plant one of the faults that selftest lists"},
           {"--straight-line", kFlag, "", "Also compile sequences to direct calls"},
           {"--sensitivity", kFlag, "", "List the switch's instructions that nothing would miss"}}),
      .run = Switch};
}

}  // namespace ctxfuzz
