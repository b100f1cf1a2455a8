#include "fuzz/kernel/build/kernel_build.h"

#include <atomic>

#include "base/parallel.h"
#include "base/resources.h"
#include "toolchain/accepted_flags.h"

namespace ctxfuzz {
namespace {

// Each port's file is empty on the cores that it is not for.
const Words kCooperativePorts = {"cooperative_arm.S", "cooperative_thumb1.S",
                                 "cooperative_thumb2.S", "cooperative_vfp.S"};
const Words kPreemptivePorts = {"preemptive_banked.S", "preemptive_v6m.S", "preemptive_v7m.S"};

// What the vector table and the kernel's assembly call, in case it is written in C.
const Words kEntryPoints = {"cf_boot",       "SVC_Handler",       "PendSV_Handler", "IRQ_Handler",
                            "Undef_Handler", "MemManage_Handler", "ctxSwitch",      "taskPick",
                            "taskSelect",    "irqDispatch"};

void AddUnits(Recipe& recipe, const Path& folder, const Words& names, const Words& flags) {
  for (const std::string& name : names) recipe.units.push_back({folder / name, flags});
}

// `root` is `guest`, or a copy of it with a fault.
void AddReferenceKernel(Recipe& recipe, const KernelUnderTest& kernel, const Path& root,
                        const Path& guest) {
  Append(recipe.keep, {"curtid", "TaskPool", "ReadyQueue", "readyMask", "tickCount", "lockCount"});
  const bool preemptive = kernel.traits.preemptive;
  Words flags = {fmt::format("-DKERNEL_PREEMPTIVE={:d}", preemptive)};
  std::string binding = "reference.c";
  if (kernel.hardware == Hardware::kGic) {
    flags.emplace_back("-DKERNEL_GIC=1");
    binding = "reference_gic.c";
    AddUnits(recipe, root / "ports", {"preemptive_gic.S"}, {});
  } else if (kernel.hardware == Hardware::kMpu) {
    binding = "reference_mpu.c";
    recipe.keep.emplace_back("mpuSelect");
    AddUnits(recipe, root / "ports", {"preemptive_v7m.S"}, {"-DtaskSelect=mpuSelect"});
    AddUnits(recipe, root / "ports", {"mpu.c"}, {"-I" + (root / "kernel").string()});
  } else if (recipe.units.empty()) {
    AddUnits(recipe, root / "ports", preemptive ? kPreemptivePorts : kCooperativePorts, {});
  }
  AddUnits(recipe, root / "kernel", {"arch.S", "curtid.c", "sched.c", "task.c"}, flags);
  if (preemptive) AddUnits(recipe, root / "kernel", {"wait.c", "sync.c"}, flags);
  if (preemptive && !kernel.traits.core_only && kernel.hardware != Hardware::kMpu) {
    AddUnits(recipe, root / "kernel/objects",
             {"control.c", "flags.c", "locks.c", "messages.c", "notify.c", "pools.c", "streams.c",
              "timers.c", "waiters.c"},
             flags);
  }
  Append(flags, {"-I" + (root / "kernel").string(), "-I" + (guest / "harness").string()});
  AddUnits(recipe, root / "bindings", {binding}, flags);
}

void AddWheelKernel(Recipe& recipe, const Path& root, const Path& guest) {
  Append(recipe.keep, {"os_switch", "os_time", "SysTick_Handler"});
  AddUnits(recipe, root / "wheel",
           {"port.S", "ready.c", "requests.c", "sync.c", "task.c", "time.c", "waiters.c"}, {});
  AddUnits(recipe, root / "bindings", {"wheel.c"},
           {"-I" + (root / "wheel").string(), "-I" + (guest / "harness").string()});
}

Status CheckHardware(Hardware hardware, const Target& target) {
  const Architecture architecture = target.architecture;
  if (hardware == Hardware::kGic && architecture != Architecture::kV7A &&
      architecture != Architecture::kV7R)
    return Fail("{} has no GIC. Choose cortex-a9, cortex-a15 or cortex-r5", target.name);
  if (hardware == Hardware::kMpu && (!target.thumb_only() || architecture == Architecture::kV6M))
    return Fail("no MPU is modelled for {}. Choose a Cortex-M3 or later", target.name);
  return Ok();
}

Status AddSmpKernel(Recipe& recipe, const SmpSettings& settings, const Target& target,
                    const Path& root, const Path& guest) {
  if (!target.thumb_only() && !CheckHardware(Hardware::kGic, target).ok())
    return Fail("several cores need a Cortex-M, or a GIC, which {} lacks", target.name);
  Append(recipe.keep, {"smpSwitch", "irqServe"});
  const Words flags = {fmt::format("-DSMP_CORES={}", settings.cores),
                       fmt::format("-DSMP_ONE_PRIORITY={:d}", settings.one_priority),
                       "-I" + (root / "smp").string(), "-I" + (guest / "harness").string()};
  AddUnits(recipe, root / "smp",
           {"port_a.S", "port_m.S", "locks.S", "chip.c", "sched.c", "sync.c", "task.c", "wait.c"},
           flags);
  AddUnits(recipe, root / "bindings", {"smp.c"}, flags);
  return Ok();
}

// The extension comes first on the command line, and the binding by way of -include.
Status Extend(Unit& binding, const BindingExtension& extension, const TempDir& folder) {
  Append(binding.flags, {"-include", Absolute(binding.source, binding.directory)});
  if (binding.is_cxx()) binding.language = "c++";
  binding.source = folder.path() / "straight_line.c";
  return WriteFile(binding.source, extension.source);
}

// Compilers use FP registers for copies and as spare room. On a Cortex-A or R, a handler or a task
// without an FP context must not, so this keeps them out of code that is ours.
Words IntegerRegistersOnly(const Target& target, const Config& config) {
  if (target.thumb_only() || FloatAbiOf(target, config.flags) == FloatAbi::kSoft) return {};
  if (config.compiler.is_clang()) return {"-mno-implicit-float"};
  // GCC then no longer says that there is an FPU.
  return {"-mgeneral-regs-only", "-D__ARM_FP=12"};
}

RegisterMask ReservedRegisters(const Words& flags) {
  RegisterMask reserved = 0;
  for (int i = 4; i <= 11; ++i) {
    if (HasWord(flags, fmt::format("-ffixed-r{}", i))) reserved |= RegisterRange(i, 1);
  }
  return reserved;
}

}  // namespace

KernelUnderTest ReferenceKernel(bool preemptive, Hardware hardware) {
  KernelUnderTest kernel = {
      .name = preemptive ? kPreemptivePortNames[static_cast<int>(hardware)] : "cooperative",
      .hardware = hardware};
  kernel.traits = {.preemptive = preemptive,
                   .reference = true,
                   .preserve_fpscr = true,
                   .policy = *FindPolicy("reference")};
  return kernel;
}

KernelUnderTest WheelKernel() {
  Policy policy = *FindPolicy("reference");
  policy.name = "wheel";
  policy.delay_of_zero = Policy::DelayOfZero::kYields;
  policy.semaphore_order = Policy::WakeOrder::kArrival;
  policy.hand_off = Policy::HandOff::kRetry;
  return {.name = "wheel", .traits = {.preemptive = true, .policy = policy}, .wheel = true};
}

KernelUnderTest SmpKernel(const SmpSettings& settings) {
  return {.name = "smp",
          .traits = {.preemptive = true, .policy = *FindPolicy("reference")},
          .smp = settings};
}

Result<KernelUnderTest> KernelWithFault(const Fault& fault) {
  KernelUnderTest kernel = fault.smp     ? SmpKernel(*fault.smp)
                           : fault.wheel ? WheelKernel()
                                         : ReferenceKernel(fault.preemptive, fault.hardware);
  kernel.name = fault.name;
  kernel.planted = fault.hunks;
  if (fault.monitors.empty()) return kernel;
  ASSIGN_OR_RETURN(const auto models, monitor::ReadModelFiles(fault.monitors));
  ASSIGN_OR_RETURN(kernel.traits.monitors, monitor::MakeSetup(models, {}, {}));
  return kernel;
}

Result<Words> HarnessIncludes() {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  return Words{"-I" + (resources / "guest/harness").string()};
}

Config WithKernelAbi(const KernelUnderTest& kernel, Config config) {
  config.flags.insert(config.flags.begin(), kernel.abi_flags.begin(), kernel.abi_flags.end());
  return config;
}

Result<Recipe> KernelRecipe(const KernelUnderTest& kernel, KernelBuild& build) {
  const Target& target = *build.target;
  const Config& config = build.config;
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  const Path guest = resources / "guest";
  RETURN_IF_ERROR(CheckHardware(kernel.hardware, target));
  build.traits.reserved = ReservedRegisters(config.flags);
  Recipe recipe = kernel.own;
  for (Unit& unit : recipe.units) {
    RETURN_IF_ERROR(DropRejectedFlags(target, config, unit, build.dropped_flags));
    build.traits.reserved |= ReservedRegisters(unit.flags);
  }
  if (kernel.traits.many_tasks) recipe.units.back().flags.emplace_back("-DCF_KERNEL_TASKS=31");
  Path root = guest;
  if (!kernel.planted.empty()) {
    ASSIGN_OR_RETURN(root, PlantFault(kernel.planted));
  }
  if (kernel.traits.reference) AddReferenceKernel(recipe, kernel, root, guest);
  if (kernel.wheel) AddWheelKernel(recipe, root, guest);
  if (kernel.smp) RETURN_IF_ERROR(AddSmpKernel(recipe, *kernel.smp, target, root, guest));
  if (kernel.traits.core_only) Append(recipe.units.back().flags, {"-UCF_PARTS", "-DCF_PARTS=0"});

  if (const auto& monitors = kernel.traits.monitors; monitors && monitors->forbids_inlining) {
    for (Unit& unit : recipe.units) Append(unit.flags, {"-fno-inline", "-fno-lto"});
  }
  Append(recipe.keep, kEntryPoints);
  return recipe;
}

Result<KernelBuild> BuildKernel(const KernelUnderTest& kernel, const Target& target,
                                const Config& config, const BindingExtension& extension) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  const Path guest = resources / "guest";
  KernelBuild build = {&target, config, nullptr, kernel.traits};
  if (kernel.image) {
    build.image = kernel.image->image;
    build.artifact.path = kernel.image->path;
    return build;
  }
  ASSIGN_OR_RETURN(Recipe recipe, KernelRecipe(kernel, build));
  for (const Words& names : {GuestSymbols(), extension.keep}) Append(recipe.keep, names);
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  if (!extension.source.empty()) RETURN_IF_ERROR(Extend(recipe.units.back(), extension, scratch));

  const size_t binding = recipe.units.size() - 1;
  // Weak definitions come last, so that a binding's weak ones win over the harness's.
  const Words flags = {"-I" + (guest / "runtime").string()};
  AddUnits(recipe, guest / "harness", {"tasks.S", "work.S", "compute.c", "services.c", "boot.c"},
           flags);
  if (kernel.traits.preemptive) AddUnits(recipe, guest / "harness", {"interrupts.S"}, flags);
  if (kernel.smp || !kernel.is_built_in()) AddUnits(recipe, guest / "harness", {"cores.S"}, flags);
  AddUnits(recipe, guest, {"harness/defaults.S", "runtime/start.S"}, flags);
  for (size_t i = binding; i < recipe.units.size(); ++i) recipe.units[i].harness = true;
  if (!kernel.traits.reference || kernel.hardware == Hardware::kGic) {
    const Words integer_only = IntegerRegistersOnly(target, WithKernelAbi(kernel, config));
    for (Unit& unit : recipe.units) {
      if ((unit.harness || kernel.traits.reference) && !unit.Language().starts_with("assembler"))
        Append(unit.flags, integer_only);
    }
  }

  ASSIGN_OR_RETURN(build.artifact, Build(target, WithKernelAbi(kernel, config), recipe));
  if (!build.artifact.built()) return build;
  ASSIGN_OR_RETURN(Image image, Image::Load(build.artifact.path));
  build.image = std::make_shared<const Image>(std::move(image));
  build.artifact.dependencies.resize(kernel.own.units.size());
  return build;
}

Result<std::vector<KernelBuild>> BuildAll(const KernelUnderTest& kernel,
                                          const std::vector<TargetConfig>& choices, int jobs,
                                          Report& report, Progress& progress) {
  std::vector<std::optional<Result<KernelBuild>>> results(choices.size());
  std::atomic<size_t> done = 0;
  ParallelFor(choices.size(), jobs, [&](size_t i) {
    progress.Update(fmt::format("building {} of {}", done + 1, choices.size()));
    results[i] = BuildKernel(kernel, *choices[i].first, choices[i].second);
    ++done;
  });
  report.ledger.policy = kernel.traits.policy.name;
  const Words waived = KnownBugNames(kernel.traits.policy.waivers);
  for (const std::string& name : waived) report.ledger.waivers.try_emplace(name);
  if (!waived.empty())
    report.ledger.AddGap("known bugs are waived, which --strict reports: " + Join(waived, ", "));
  std::vector<KernelBuild> builds;
  for (std::optional<Result<KernelBuild>>& result : results) {
    ASSIGN_OR_RETURN(const KernelBuild build, *result);
    report.ledger.Plan(build.item());
    if (!build.dropped_flags.empty()) {
      report.ledger.AddGap(fmt::format("{} rejects these flags, which are left out: {}",
                                       build.config.compiler.name, Join(build.dropped_flags, " ")));
    }
    if (build.image != nullptr) {
      builds.push_back(build);
    } else {
      report.ledger.Skip(build.item(), build.artifact.Reason());
    }
  }
  if (!builds.empty()) return builds;
  return NothingBuilds(**results.front());
}

Error NothingBuilds(const KernelBuild& build) {
  return Fail(
      "nothing builds. For {}, {} says:\n{}", build.target->name, build.config.label,
      Trim(build.artifact.diagnostics.empty() ? build.artifact.Reason()
                                              : build.artifact.diagnostics.substr(0, 2000)));
}

}  // namespace ctxfuzz
