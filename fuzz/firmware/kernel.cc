#include "fuzz/firmware/kernel.h"

#include <algorithm>
#include <atomic>
#include <regex>

#include "base/parallel.h"
#include "base/resources.h"
#include "fuzz/firmware/closure.h"
#include "fuzz/firmware/compile_commands.h"
#include "fuzz/firmware/policy_file.h"
#include "toolchain/accepted_flags.h"

namespace ctxfuzz {
namespace {

const Words kBindings = {"freertos", "threadx", "cmsis-rtos2"};
// Each is compiled once, to see its symbols.
constexpr size_t kMostCandidates = 3000;

constexpr std::pair<std::string_view, std::string_view> kCores[] = {
    {"cortex-m0", "cortex-m0"},   {"cortex-m0plus", "cortex-m0"}, {"cortex-m1", "cortex-m0"},
    {"cortex-m3", "cortex-m3"},   {"cortex-m4", "cortex-m4f"},    {"cortex-m7", "cortex-m7"},
    {"cortex-m33", "cortex-m33"}, {"armv6-m", "cortex-m0"},       {"armv6s-m", "cortex-m0"},
    {"armv7-m", "cortex-m3"},     {"armv7e-m", "cortex-m7"},      {"armv8-m.main", "cortex-m33"}};

// The first whose symbols are all there.
const std::pair<std::string_view, Words> kProfiles[] = {
    {"freertos-cmsis", {"vTaskSwitchContext", "osKernelStart"}},
    {"freertos", {"vTaskSwitchContext"}},
    {"threadx", {"_tx_thread_schedule"}},
    {"rtx5", {"osRtxInfo"}},
    {"reference", {"taskPick", "inheritanceUpdate"}}};

struct Probe {
  const Target* target;
  Config config;

  // `symbols` stays empty if it does not compile.
  Result<Artifact> Run(Unit unit, ObjectSymbols& symbols) const {
    Words dropped;
    RETURN_IF_ERROR(DropRejectedFlags(*target, config, unit, dropped));
    unit.flags.emplace_back("-fno-lto");
    ASSIGN_OR_RETURN(const Artifact object, Compile(*target, config, {}, unit));
    if (!object.built()) return object;
    ASSIGN_OR_RETURN(const Image image, Image::Load(object.path));
    symbols = SymbolsOf(image);
    return object;
  }
};

Result<Path> FindBinding(const std::string& api) {
  if (HasWord(kBindings, Lowercase(api))) {
    ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
    return resources / "guest/bindings" / (Lowercase(api) + ".c");
  }
  if (Exists(api)) return Absolute(api);
  return Fail(
      "--api takes {}, or the file of a binding, and '{}' is neither. `ctxfuzz init` writes one",
      Join(kBindings, ", "), api);
}

Result<std::vector<FirmwareFile>> ReadCandidates(const KernelRequest& request,
                                                 const Path& binding) {
  std::vector<FirmwareFile> files;
  if (!request.compile_commands.empty()) {
    ASSIGN_OR_RETURN(files, ReadCompileCommands(request.compile_commands));
  }
  try {
    const std::regex filter(request.filter);
    const size_t removed = std::erase_if(files, [&](const FirmwareFile& file) {
      return !std::regex_search(file.unit.source.string(), filter) || file.unit.source == binding;
    });
    if (files.empty() && removed != 0)
      return Fail("--filter '{}' matches none of the {}", request.filter, Plural(removed, "file"));
  } catch (const std::regex_error& error) {
    return Fail("--filter '{}' is not a regular expression: {}", request.filter, error.what());
  }
  for (const std::string& source : request.sources) {
    RETURN_IF_ERROR(ReadFile(source));
    FirmwareFile file = files.empty() ? FirmwareFile() : files[0];
    file.unit.source = Absolute(source);
    files.push_back(file);
  }
  if (files.empty()) return Fail("name the kernel's files with --compile-commands or --source");
  if (files.size() > kMostCandidates) {
    return Fail("there are more than {} files. Pick the kernel's with --filter", kMostCandidates);
  }
  for (FirmwareFile& file : files) Append(file.unit.flags, request.flags);
  return files;
}

// What the most files have, among those that name a core.
const FirmwareFile& Typical(const std::vector<FirmwareFile>& files) {
  std::map<Words, size_t> counts;
  for (const FirmwareFile& file : files) {
    counts[file.build_flags] +=
        (LastFlag(file.build_flags, {"-mcpu=", "-march="}).empty() ? 1 : kMostCandidates) *
        (file.unit.source.extension() == ".c" ? 2 : 1);
  }
  return *std::ranges::max_element(
      files, {}, [&](const FirmwareFile& file) { return counts[file.build_flags]; });
}

// The compiler that the firmware names, if it is here.
Result<Config> OwnConfig(const FirmwareFile& file) {
  const std::vector<Compiler>& installed = InstalledCompilers();
  if (installed.empty()) return Fail("no ARM compiler is installed. See `ctxfuzz doctor`");
  Words flags = {LastFlag(file.build_flags, {"-O"}), LastFlag(file.build_flags, {"-flto"})};
  if (flags[0].empty()) flags[0] = file.compiler.empty() ? "-O2" : "-O0";
  std::erase(flags, "");
  const Result<Compiler> own =
      IsCompilerName(file.compiler) ? ProbeCompiler({file.compiler}) : Error{};
  return MakeConfig(own.ok() ? *own : installed[0], flags);
}

Words AbiFlags(const Target& target, const Words& flags) {
  if (!target.has_fpu() || LastFlag(flags, {"-mcpu=", "-march="}).empty()) return {};
  const std::string abi = LastFlag(flags, {"-mfloat-abi="});
  const std::string fpu = LastFlag(flags, {"-mfpu="});
  if (abi.empty() || abi == "-mfloat-abi=soft") return {"-mfloat-abi=soft"};
  return fpu.empty() || fpu == "-mfpu=auto" ? Words{abi} : Words{fpu, abi};
}

// With the flags of the first of `files` that it compiles with.
Result<Unit> CompileBinding(const Probe& probe, const Path& source,
                            const std::vector<FirmwareFile>& files, ObjectSymbols& symbols) {
  std::set<Words> tried;
  std::string diagnostics;
  for (const FirmwareFile& file : files) {
    Unit unit = {source, file.unit.flags};
    std::erase_if(unit.flags, [](const std::string& flag) {
      return flag.starts_with("-std=") || flag == "-ansi";
    });
    ASSIGN_OR_RETURN(const Words includes, HarnessIncludes());
    Append(unit.flags, includes);
    if (!tried.insert(unit.flags).second) continue;
    ASSIGN_OR_RETURN(const Artifact object, probe.Run(unit, symbols));
    if (object.built()) return unit;
    if (diagnostics.empty()) diagnostics = object.diagnostics.substr(0, 2000);
  }
  return Fail(
      "the binding {} does not compile with the flags of any file. Is it the right --api, and are "
      "the kernel's headers found (-I)?\n{}",
      source.filename().string(), Trim(diagnostics));
}

Result<std::vector<Placement>> Place(const KernelRequest& request, const Target& target,
                                     const Config& own, const Words& abi) {
  // A port is written for an FPU or for none, but should not mind how arguments are passed.
  const bool soft = FloatAbiOf(target, abi) == FloatAbi::kSoft;
  ASSIGN_OR_RETURN(
      std::vector<Config> configs,
      ChooseConfigs(target, request.cc, {.float_abi = !soft}, request.builds, request.seed));
  if (request.cc.empty()) {
    for (Config& config : configs) {
      std::erase(config.flags, "-mfloat-abi=soft");
      config = MakeConfig(config.compiler, config.flags);
    }
    configs.insert(configs.begin(), own);
  }
  std::vector<Placement> placements;
  Words labels;
  for (const Config& config : configs) {
    if (HasWord(labels, config.label) || (request.cc.empty() && labels.size() == request.builds))
      continue;
    labels.push_back(config.label);
    placements.emplace_back(&target, config);
  }
  return placements;
}

void UseClosure(const Closure& closure, Recipe& recipe, Words& notes) {
  recipe.keep = closure.keep;
  for (const auto& [vector, own] : closure.handlers) {
    recipe.flags.push_back(fmt::format("-D{}={}", vector, own));
    recipe.keep.push_back(own);
  }
  Words defaults;
  for (const auto& [names, stand_in] :
       {std::pair(closure.hooks, "cf_returns_zero"), {closure.assertions, "cf_assertion_failed"}}) {
    for (const std::string& name : names)
      recipe.link_flags.push_back(fmt::format("-Wl,--defsym={}={}", name, stand_in));
    Append(defaults, names);
  }
  if (!defaults.empty()) notes.push_back("defaults stand in for " + Join(defaults, ", "));
}

Policy DetectPolicy(const Closure& closure, const std::vector<ObjectSymbols>& objects) {
  const auto defined = [&](const std::string& name) {
    return std::ranges::any_of(closure.members, [&](size_t i) { return objects[i].Defines(name); });
  };
  for (const auto& [profile, symbols] : kProfiles) {
    if (std::ranges::all_of(symbols, defined)) return *FindPolicy(profile);
  }
  return {};
}

}  // namespace

Result<const Target*> TargetOfFlags(const Words& flags) {
  std::string flag = LastFlag(flags, {"-mcpu="});
  if (flag.empty()) flag = LastFlag(flags, {"-march="});
  if (flag.empty()) return Fail("no file is built with -mcpu, so name the core with --target");
  const size_t equals = flag.find('=') + 1;
  const std::string core = Lowercase(flag.substr(equals, flag.find('+') - equals));
  for (const auto& [name, target] : kCores) {
    if (name == core && !HasWord(flags, "-mbig-endian")) return FindTarget(target);
  }
  return Fail(
      "the firmware is built for {}, and `kernel` runs only little-endian Cortex-M0, M0+, M3, M4, "
      "M7 "
      "and M33. If the kernel has a port for one of them, build for that and name it with --target",
      core);
}

Result<ImportedKernel> ImportKernel(const KernelRequest& request, Progress& progress) {
  ASSIGN_OR_RETURN(const Path binding_path, FindBinding(request.api));
  ASSIGN_OR_RETURN(std::vector<FirmwareFile> files, ReadCandidates(request, binding_path));
  const FirmwareFile typical = Typical(files);
  const Target* target = request.target;
  if (target == nullptr) {
    ASSIGN_OR_RETURN(target, TargetOfFlags(typical.build_flags));
  }
  if (!target->thumb_only()) {
    return Fail(
        "`kernel` runs only Cortex-M kernels, since those for {} need an interrupt controller that "
        "is not modelled. `switch --port` takes such a kernel's handlers",
        target->name);
  }
  ImportedKernel kernel;
  Subject& subject = kernel.subject;
  subject.abi_flags = AbiFlags(*target, typical.build_flags);
  ASSIGN_OR_RETURN(const Config own, OwnConfig(typical));
  ASSIGN_OR_RETURN(kernel.placements, Place(request, *target, own, subject.abi_flags));
  const Probe probe = {target, WithFlags(own, subject.abi_flags)};

  std::vector<ObjectSymbols> objects(files.size());
  Words problems(files.size());
  std::atomic<size_t> done = 0;
  ParallelFor(files.size(), request.jobs, [&](size_t i) {
    progress.Update(fmt::format("looking at file {} of {}", ++done, files.size()));
    const Result<Artifact> object = probe.Run(files[i].unit, objects[i]);
    if (!object.ok() || !object->built())
      problems[i] = object.ok() ? object->Reason() : object.error().message;
    objects[i].chosen = !request.filter.empty() || i + request.sources.size() >= files.size();
  });
  ObjectSymbols binding;
  RETURN_IF_ERROR(CompileBinding(probe, binding_path, files, binding));
  // Now that the kernel's files are known, take their flags, which the application's may not match.
  std::vector<FirmwareFile> members;
  for (const size_t i : FindClosure(binding, objects).members) members.push_back(files[i]);
  std::stable_partition(members.begin(), members.end(), [](const FirmwareFile& file) {
    return file.unit.source.extension() == ".c";
  });
  members.insert(members.end(), files.begin(), files.end());
  ASSIGN_OR_RETURN(const Unit binding_unit, CompileBinding(probe, binding_path, members, binding));
  const Closure closure = FindClosure(binding, objects);

  Words refused;
  for (const size_t i : closure.members) {
    subject.own.units.push_back(files[i].unit);
    for (const std::string& flag : files[i].refused_flags) {
      if (!HasWord(refused, flag)) refused.push_back(flag);
    }
  }
  subject.own.units.push_back(binding_unit);
  subject.name = binding_path.stem();
  subject.traits = {.preemptive = true, .policy = DetectPolicy(closure, objects)};
  if (!request.policy.empty()) {
    ASSIGN_OR_RETURN(subject.traits.policy, ReadPolicy(request.policy, subject.traits.policy));
  }
  kernel.notes.push_back(fmt::format("{} on {}: {} of {}, policy {}", subject.name, target->name,
                                     closure.members.size(), Plural(files.size(), "file"),
                                     subject.traits.policy.name));
  UseClosure(closure, subject.own, kernel.notes);
  if (!refused.empty())
    kernel.notes.push_back("these flags are not taken from a file: " + Join(refused, " "));
  if (std::ranges::any_of(kernel.placements,
                          [&](const Placement& placement) {
                            return placement.second.compiler.family != own.compiler.family;
                          }) &&
      LastFlag(typical.unit.flags, {"-fshort-enums", "-fno-short-enums"}).empty()) {
    kernel.notes.emplace_back(
        "GCC and Clang differ in the size of an enum, so all builds here use -fshort-enums");
  }

  // A kernel that cannot be linked may be missing a file that would not compile.
  ASSIGN_OR_RETURN(const SubjectBuild first, BuildSubject(subject, *target, own));
  if (first.image != nullptr) return kernel;
  std::string message = fmt::format("the kernel does not build with {}:\n{}\n", own.label,
                                    Trim(first.artifact.diagnostics.substr(0, 1500)));
  for (size_t i = 0, shown = 0; i < files.size() && shown < 3; ++i) {
    if (!problems[i].empty())
      message += fmt::format("{} was left out: {}\n", files[i].unit.source.string(), problems[i]),
          ++shown;
  }
  return Error{message + "If a symbol is missing, widen --filter or add its file with --source"};
}

}  // namespace ctxfuzz
