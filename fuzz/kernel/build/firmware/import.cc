#include "fuzz/kernel/build/firmware/import.h"

#include <algorithm>
#include <atomic>
#include <regex>

#include "base/parallel.h"
#include "base/resources.h"
#include "fuzz/kernel/build/firmware/binding_names.h"
#include "fuzz/kernel/build/firmware/binding_parts.h"
#include "fuzz/kernel/build/firmware/closure.h"
#include "fuzz/kernel/build/firmware/compile_commands.h"
#include "fuzz/kernel/build/firmware/firmware_target.h"
#include "fuzz/kernel/build/firmware/macro_effects.h"
#include "fuzz/kernel/build/firmware/policy_choice.h"
#include "fuzz/kernel/build/firmware/stand_ins.h"
#include "fuzz/kernel/build/firmware/unlinked_files.h"
#include "toolchain/accepted_flags.h"
#include "toolchain/tool.h"

namespace ctxfuzz {
namespace {

// Each is compiled once, to see its symbols.
constexpr size_t kMostCandidates = 3000;

// The others are only counted.
constexpr size_t kMostNamedFiles = 5;

constexpr std::string_view kImageAdvice =
    "If only your own toolchain builds it, use --image: `ctxfuzz init` writes the files for that";

struct Probe {
  const Target* target;
  Config config;

  // Flags that the compiler rejects are listed when the file is built for a run.
  Result<Artifact> Object(Unit unit, const Words& more = {}) const {
    Words dropped;
    RETURN_IF_ERROR(DropRejectedFlags(*target, config, unit, dropped));
    unit.flags.emplace_back("-fno-lto");
    return Compile(*target, WithFlags(config, more), {}, unit);
  }

  // `symbols` stays empty if it does not compile.
  Result<Artifact> Run(const Unit& unit, ObjectSymbols& symbols) const {
    ASSIGN_OR_RETURN(const Artifact object, Object(unit));
    if (!object.built()) return object;
    ASSIGN_OR_RETURN(const Image image, Image::Load(object.path));
    symbols = SymbolsOf(image);
    return object;
  }

  // As close to the source as it compiles. Some inline assembly needs the optimiser.
  Result<Artifact> Unoptimised(Unit unit, const Words& more = {}) const {
    Append(unit.flags, {"-ffunction-sections", "-fdata-sections", "-fno-jump-tables",
                        "-fno-stack-protector", "-mno-long-calls"});
    Words flags = {"-O0"};
    Append(flags, more);
    ASSIGN_OR_RETURN(Artifact object, Object(unit, flags));
    if (!object.built()) {
      ASSIGN_OR_RETURN(object, Object(unit));
    }
    if (!object.built()) return Fail("{}: {}", unit.source.string(), object.Reason());
    return object;
  }
};

Result<Path> FindBinding(const std::string& api) {
  if (HasWord(BuiltInBindings(), Lowercase(api))) {
    ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
    return resources / "guest/bindings" / (Lowercase(api) + ".c");
  }
  if (Exists(api)) return Absolute(api);
  return Fail(
      "--api takes {}, or the file of a binding, and '{}' is neither. `ctxfuzz init` writes one",
      Join(BuiltInBindings(), ", "), api);
}

Result<std::vector<FirmwareFile>> ReadCandidates(const KernelRequest& request,
                                                 const Path& binding) {
  std::vector<FirmwareFile> files;
  if (!request.compile_commands.empty()) {
    ASSIGN_OR_RETURN(files, ReadCompileCommands(request.compile_commands));
  }
  const auto is_binding = [&](const FirmwareFile& file) { return file.unit.source == binding; };
  try {
    const std::regex filter(request.filter);
    const size_t removed = std::erase_if(files, [&](const FirmwareFile& file) {
      return !std::regex_search(file.unit.source.string(), filter) && !is_binding(file);
    });
    if (removed != 0 && std::ranges::all_of(files, is_binding))
      return Fail("--filter '{}' matches none of the {}", request.filter, Plural(removed, "file"));
  } catch (const std::regex_error& error) {
    return Fail("--filter '{}' is not a regular expression: {}", request.filter, error.what());
  }
  for (const std::string& source : request.sources) {
    RETURN_IF_ERROR(ReadFile(source));
    // It keeps its own flags if it has an entry, and otherwise borrows those of the first.
    const auto is_same = [&](const FirmwareFile& file) {
      return file.unit.source == Absolute(source);
    };
    const auto entry = std::ranges::find_if(files, is_same);
    FirmwareFile file = entry != files.end() ? *entry : FirmwareFile();
    if (entry == files.end() && !files.empty()) {
      file = files[0];
      file.unit.language = file.problem = "";
      file.built_in_other_ways = false;
    }
    file.unit.source = Absolute(source);
    std::erase_if(files, is_same);
    files.push_back(file);
  }
  if (files.empty()) return Fail("name the kernel's files with --compile-commands or --source");
  if (files.size() > kMostCandidates) {
    return Fail("there are more than {} files. Pick the kernel's with --filter", kMostCandidates);
  }
  ASSIGN_OR_RETURN(const MacroSettings macros, ParseMacroSettings(request.macros));
  for (FirmwareFile& file : files) {
    Append(file.unit.flags, request.flags);
    file.unit.macros = macros;
    // An assembler looks for .include files in the folder where it runs.
    if (file.is_assembly() && !file.directory.empty())
      Append(file.unit.flags, {"-I", file.directory});
  }
  return files;
}

// The compiler that the firmware names, if it is on PATH. A finding must replay with no other.
Result<Config> OwnConfig(const FirmwareFile& file, Ledger& ledger) {
  ASSIGN_OR_RETURN(const Compiler compiler, ClosestCompiler(file));
  Words flags = {LastFlag(file.level_flags, {"-O"})};
  if (flags[0].empty()) flags[0] = file.compiler.empty() ? "-O2" : "-O0";
  if (UsesLto(file.level_flags)) flags.push_back(LastFlag(file.level_flags, {"-flto"}));
  const std::optional<Path> own = FindProgram(file.compiler);
  std::error_code error;
  const auto home = [&](const Path& program) {
    return std::filesystem::canonical(program, error).parent_path();
  };
  if (!file.compiler.empty() && (!own || home(*own) != home(compiler.command[0]))) {
    ledger.AddGap(fmt::format("{} builds in place of the firmware's {}. --cc can name that one",
                              compiler.name, file.compiler));
  }
  return MakeConfig(compiler, flags);
}

// With none of its optional parts, and the flags of its own entry, or else of the first of `files`
// that it compiles with.
Result<Unit> CompileBinding(const Probe& probe, const Path& source, std::vector<FirmwareFile> files,
                            ObjectSymbols& symbols) {
  std::stable_partition(files.begin(), files.end(),
                        [&](const FirmwareFile& file) { return file.unit.source == source; });
  std::set<Words> tried;
  std::string diagnostics;
  for (const FirmwareFile& file : files) {
    const bool own = file.unit.source == source;
    Unit unit = own ? file.unit
                    : Unit{.source = source, .flags = file.unit.flags, .macros = file.unit.macros};
    std::erase_if(unit.flags, [&](const std::string& flag) {
      return !unit.is_cxx() && (flag.starts_with("-std=") || flag == "-ansi");
    });
    ASSIGN_OR_RETURN(const Words includes, HarnessIncludes());
    Append(unit.flags, includes);
    Append(unit.flags, PartFlags(0));
    if (!tried.insert(unit.flags).second) continue;
    ASSIGN_OR_RETURN(const Artifact object, probe.Run(unit, symbols));
    if (object.built()) return unit;
    if (diagnostics.empty()) diagnostics = object.diagnostics.substr(0, 2000);
  }
  return Fail(
      "the binding {} does not compile with the flags of any file. Is it the right --api, and are "
      "the kernel's headers found (-I)?\n{}\n{}",
      source.filename().string(), Trim(diagnostics), kImageAdvice);
}

Result<std::vector<TargetConfig>> ChooseBuilds(const KernelRequest& request, const Target& target,
                                               const Config& own, const Words& abi) {
  // A port is written for an FPU or for none, but should not mind how arguments are passed. It may
  // have other files for the other instruction set.
  const bool soft = FloatAbiOf(target, abi) == FloatAbi::kSoft;
  ASSIGN_OR_RETURN(
      std::vector<Config> configs,
      ChooseConfigs(target, {request.cc, request.compilers},
                    {.instruction_set = false, .float_abi = !soft}, request.builds, request.seed));
  for (Config& config : configs) {
    if (HasWord(request.cc, config.label)) continue;
    std::erase(config.flags, "-mfloat-abi=soft");
    config = MakeConfig(config.compiler, config.flags);
  }
  if (request.cc.empty()) {
    // Only the named compilers are judged, first of all with the firmware's own flags.
    if (request.compilers.empty()) configs.insert(configs.begin(), own);
    for (const Compiler& compiler : request.compilers)
      configs.insert(configs.begin(), MakeConfig(compiler, own.flags));
  }
  std::vector<TargetConfig> choices;
  Words labels;
  for (const Config& config : configs) {
    // Only a repeat, or a row of the matrix past --builds, is dropped. Never a --cc.
    if (HasWord(labels, config.label) ||
        (request.cc.empty() &&
         labels.size() >= std::max<size_t>(request.builds, request.compilers.size())))
      continue;
    labels.push_back(config.label);
    choices.emplace_back(&target, config);
  }
  return choices;
}

void UseClosure(const Closure& closure, Recipe& recipe, Ledger& ledger) {
  recipe.keep = closure.keep;
  for (const auto& [vector, own] : closure.handlers) {
    recipe.flags.push_back(fmt::format("-D{}={}", vector, own));
    recipe.keep.push_back(own);
  }
  if (!closure.replaced.empty()) {
    ledger.AddGap("the binding or the harness stands in for the firmware's " +
                  Join(closure.replaced, ", "));
  }
}

// Any of them could hold a hook, a handler or an operation that then goes unused.
Words FilesLeftOut(const std::vector<FirmwareFile>& files) {
  Words sentences;
  size_t more = 0;
  for (const FirmwareFile& file : files) {
    if (file.problem.empty()) continue;
    if (sentences.size() == kMostNamedFiles) {
      ++more;
    } else {
      sentences.push_back(
          fmt::format("{} was left out: {}", file.unit.source.string(), file.problem));
    }
  }
  if (more != 0) sentences.push_back(fmt::format("{} more did not compile", Plural(more, "file")));
  return sentences;
}

void RecordFlags(const std::vector<FirmwareFile>& files, const Recipe& recipe, Ledger& ledger) {
  Words refused;
  Words repeated;
  for (const FirmwareFile& file : files) {
    const auto is_file = [&](const Unit& unit) { return unit.source == file.unit.source; };
    if (std::ranges::none_of(recipe.units, is_file)) continue;
    if (file.built_in_other_ways) repeated.push_back(file.unit.source.filename());
    for (const std::string& flag : file.refused_flags) {
      if (!HasWord(refused, flag)) refused.push_back(flag);
    }
  }
  if (!refused.empty())
    ledger.AddGap("these flags are not taken from a file: " + Join(refused, " "));
  if (!repeated.empty()) {
    ledger.AddGap("only the first of several compile commands is used for " + Join(repeated, ", "));
  }
}

void RecordEnumAbi(const FirmwareFile& typical, const std::vector<TargetConfig>& choices,
                   Ledger& ledger) {
  const auto is_clang = [](const TargetConfig& choice) {
    return choice.second.compiler.is_clang();
  };
  if (std::ranges::any_of(choices, is_clang) &&
      LastFlag(typical.unit.flags, {"-fshort-enums", "-fno-short-enums"}).empty()) {
    ledger.AddGap(
        "GCC and Clang differ in the size of an enum, so all builds here use -fshort-enums");
  }
}

Result<Words> BindingWarnings(const Probe& probe, const Unit& binding, const Words& declared) {
  // Clang drops a static function that nothing calls, even at -O0.
  ASSIGN_OR_RETURN(
      const Artifact object,
      probe.Unoptimised(binding,
                        probe.config.compiler.is_clang() ? Words{"-femit-all-decls"} : Words{}));
  ASSIGN_OR_RETURN(const Image image, Image::Load(object.path));
  return CheckBindingNames(image.symbols(), declared);
}

// Links the kernel once. Those of `undefined` that the C library lacks too get a stand-in.
Result<KernelBuild> FirstBuild(const Target& target, const Config& own, const Words& undefined,
                               ImportedKernel& imported) {
  ASSIGN_OR_RETURN(const KernelBuild build, BuildKernel(imported.kernel, target, own));
  Words rest;
  for (const std::string& name : undefined) {
    // As GNU ld and lld say it.
    if (Contains(build.artifact.diagnostics, fmt::format("undefined reference to `{}'", name)) ||
        Contains(build.artifact.diagnostics, fmt::format("undefined symbol: {}\n", name))) {
      StandInWithZero(name, "is in no file", imported.kernel.own, imported.ledger);
    } else {
      rest.push_back(name);
    }
  }
  if (rest.size() == undefined.size()) return build;
  return FirstBuild(target, own, rest, imported);
}

CompileUnit CompilerOf(const Probe& probe) {
  return [&probe](const Unit& unit, const Words& more) { return probe.Object(unit, more); };
}

// What stands in the way of one combination of macros is no error, since another may work.
Result<ImportedKernel> SkipOrFail(const MacroSettings& macros, const Error& error,
                                  const std::string& reason) {
  if (macros.empty()) return error;
  ImportedKernel imported = {.notes = {error.message}, .skipped = true};
  imported.ledger.Require(CombinationItem(macros));
  imported.ledger.Skip(CombinationItem(macros), reason);
  return imported;
}

Result<ImportedKernel> CheckMacros(const Probe& probe, const std::vector<FirmwareFile>& files,
                                   ImportedKernel imported) {
  const std::vector<Unit>& kernel = imported.kernel.own.units;
  const MacroSettings& macros = kernel.front().macros;
  if (macros.empty()) return imported;
  // With other values, more of the firmware's files may belong to the kernel.
  std::vector<Unit> units = kernel;
  for (const FirmwareFile& file : files) units.push_back(file.unit);
  RETURN_IF_ERROR(CheckMacrosAreUsed(units, CompilerOf(probe)));
  ASSIGN_OR_RETURN(const std::string obstacle,
                   CheckMacrosTakeEffect(kernel, CompilerOf(probe), imported.ledger));
  if (!obstacle.empty()) return SkipOrFail(macros, {obstacle}, obstacle);
  imported.ledger.Require(CombinationItem(macros));
  return imported;
}

}  // namespace

Result<ImportedKernel> ImportKernel(const KernelRequest& request, Progress& progress) {
  ASSIGN_OR_RETURN(const Path binding_path, FindBinding(request.api));
  ASSIGN_OR_RETURN(std::vector<FirmwareFile> files, ReadCandidates(request, binding_path));
  ImportedKernel imported;
  ASSIGN_OR_RETURN(const FirmwareTarget found,
                   FindFirmwareTarget(files, request.target, imported.ledger));
  const FirmwareFile typical = files[found.typical];
  const Target* target = found.target;
  KernelUnderTest& kernel = imported.kernel;
  kernel.abi_flags = found.abi_flags;
  ASSIGN_OR_RETURN(const Config own, OwnConfig(typical, imported.ledger));
  ASSIGN_OR_RETURN(imported.choices, ChooseBuilds(request, *target, own, kernel.abi_flags));
  const Probe probe = {target, WithFlags(own, kernel.abi_flags)};

  std::vector<ObjectSymbols> objects(files.size());
  std::atomic<size_t> done = 0;
  ParallelFor(files.size(), request.jobs, [&](size_t i) {
    progress.Update(fmt::format("looking at file {} of {}", ++done, files.size()));
    if (!files[i].problem.empty() || files[i].unit.source == binding_path) return;
    Result<Artifact> object = probe.Run(files[i].unit, objects[i]);
    if (const Words heap = HeapFlags(objects[i]);
        !heap.empty() && Lowercase(request.api) == "freertos") {
      Append(files[i].unit.flags, heap);
      object = probe.Run(files[i].unit, objects[i]);
    }
    if (!object.ok() || !object->built())
      files[i].problem = object.ok() ? object->Reason() : object.error().message;
    objects[i].chosen = !request.filter.empty() || i + request.sources.size() >= files.size();
  });
  ObjectSymbols binding;
  const MacroSettings& macros = typical.unit.macros;
  if (const Result<Unit> unit = CompileBinding(probe, binding_path, files, binding); !unit.ok()) {
    return SkipOrFail(macros, unit.error(),
                      "it does not build: " + FirstError(unit.error().message));
  }
  // Now that the kernel's files are known, take their flags, which the application's may not match.
  std::vector<FirmwareFile> members;
  for (const size_t i : FindClosure(*target, binding, objects).members) members.push_back(files[i]);
  std::stable_partition(members.begin(), members.end(), [](const FirmwareFile& file) {
    return !file.is_assembly() && !file.unit.is_cxx();
  });
  members.insert(members.end(), files.begin(), files.end());
  ASSIGN_OR_RETURN(Unit binding_unit, CompileBinding(probe, binding_path, members, binding));
  RETURN_IF_ERROR(AddBindingParts(std::bind_front(&Probe::Run, &probe), objects, binding_unit,
                                  binding, imported.ledger));
  ASSIGN_OR_RETURN(const Words declared, DeclaredFunctions());
  const Closure closure = FindClosure(*target, binding, objects, declared);

  for (const size_t i : closure.members) kernel.own.units.push_back(files[i].unit);
  UseClosure(closure, kernel.own, imported.ledger);
  // Its memcpy keeps out of the FP registers, which matters where handlers do not save them.
  if (!target->thumb_only() && HasWord(typical.target_flags, "-specs=nano.specs"))
    kernel.own.link_flags.emplace_back("-specs=nano.specs");
  // What a function does is read from its Thumb code.
  const Probe thumb_probe = {
      target, target->thumb_only() ? probe.config : WithFlags(probe.config, {"-mthumb"})};
  const auto read_code = [&](size_t i) -> Result<ObjectCode> {
    ASSIGN_OR_RETURN(const Artifact object, thumb_probe.Unoptimised(files[i].unit));
    return ReadObjectCode(object.path);
  };
  ASSIGN_OR_RETURN(const Words undefined,
                   SupplyApplication({target, files, objects, binding, read_code}, closure,
                                     kernel.own, imported.ledger));
  kernel.own.units.push_back(binding_unit);
  kernel.kernel_units = closure.members.size();
  kernel.unlinked = FindUnlinkedFiles(files, objects, closure, kernel.own);
  kernel.name = binding_path.stem();
  kernel.traits = {.preemptive = true};
  ASSIGN_OR_RETURN(
      kernel.traits.policy, ChoosePolicy(request.policy, *target, [&](const std::string& name) {
        return binding.Defines(name) || std::ranges::any_of(closure.members, [&](size_t i) {
                 return objects[i].Defines(name);
               });
      }));
  imported.notes.push_back(fmt::format("{} on {}: {} of {}, policy {}", kernel.name, target->name,
                                       closure.members.size(), Plural(files.size(), "file"),
                                       kernel.traits.policy.name));
  ASSIGN_OR_RETURN(Words warnings, BindingWarnings(probe, binding_unit, declared));
  for (const std::string& warning : warnings) imported.notes.push_back("warning: " + warning);
  Append(warnings, FilesLeftOut(files));
  for (const std::string& warning : warnings) imported.ledger.AddGap(warning);
  RecordFlags(files, kernel.own, imported.ledger);
  RecordEnumAbi(typical, imported.choices, imported.ledger);

  ASSIGN_OR_RETURN(const KernelBuild first, FirstBuild(*target, own, undefined, imported));
  if (first.image != nullptr) return CheckMacros(probe, files, std::move(imported));
  // What is missing may be misspelt, or in a file that would not compile.
  warnings.emplace_back("If a symbol is missing, widen --filter or add its file with --source");
  warnings.emplace_back(kImageAdvice);
  const Error error = Fail("the kernel does not build with {}:\n{}\n{}", own.label,
                           Trim(first.artifact.diagnostics.substr(0, 1500)), Join(warnings, "\n"));
  Words reasons = FilesLeftOut(files);
  reasons.insert(reasons.begin(), "it does not build: " + first.artifact.Reason());
  return SkipOrFail(macros, error, Join(reasons, "; "));
}

}  // namespace ctxfuzz
