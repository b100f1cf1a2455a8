#include "fuzz/kernel/build/whole_kernel.h"

#include "base/parallel.h"
#include "toolchain/accepted_flags.h"

namespace ctxfuzz {
namespace {

// As GNU ld reports them.
std::set<std::string> UndefinedNames(const std::string& diagnostics) {
  constexpr std::string_view kLead = "undefined reference to `";
  std::set<std::string> names;
  for (const std::string& line : SplitLines(diagnostics)) {
    if (const size_t at = line.find(kLead); at != std::string::npos) {
      const size_t begin = at + kLead.size();
      names.insert(line.substr(begin, line.find('\'', begin) - begin));
    }
  }
  return names;
}

// What is missing is the application's, and only code that no run links refers to it.
Result<KernelBuild> LinkWithStandIns(KernelUnderTest kernel, const Target& target,
                                     const Config& config) {
  Words& flags = kernel.own.link_flags;
  Append(flags, {"-Wl,--no-gc-sections", "-Wl,--allow-multiple-definition", "-Wl,--no-demangle"});
  while (true) {
    ASSIGN_OR_RETURN(const KernelBuild build, BuildKernel(kernel, target, config));
    if (build.image != nullptr) return build;
    const size_t before = flags.size();
    for (const std::string& name : UndefinedNames(build.artifact.diagnostics)) {
      const std::string flag = fmt::format("-Wl,--defsym={}=cf_returns_zero", name);
      if (!HasWord(flags, flag)) flags.push_back(flag);
    }
    if (flags.size() == before) return NothingBuilds(build);
  }
}

}  // namespace

Result<Config> LeastOptimised(const KernelUnderTest& kernel, const Target& target,
                              const Config& otherwise) {
  for (const char* level : {"-O0", "-Og"}) {
    const Config config = MakeConfig(otherwise.compiler, {level});
    ASSIGN_OR_RETURN(const KernelBuild build, BuildKernel(kernel, target, config));
    if (build.image != nullptr) return config;
  }
  return otherwise;
}

Result<WholeKernel> BuildWholeKernel(const KernelUnderTest& kernel, const Target& target,
                                     const Config& given, int jobs, Ledger& ledger) {
  const Config config = UsesLto(given.flags) ? WithFlags(given, {"-fno-lto"}) : given;
  Config with_abi = config;
  with_abi.flags.insert(with_abi.flags.begin(), kernel.abi_flags.begin(), kernel.abi_flags.end());
  std::vector<std::string> problems(kernel.unlinked.size());
  ParallelFor(problems.size(), jobs, [&](size_t i) {
    Unit unit = kernel.unlinked[i];
    Words dropped;
    const Status accepted = DropRejectedFlags(target, config, unit, dropped);
    const Result<Artifact> object =
        accepted.ok() ? Compile(target, with_abi, kernel.own, unit) : accepted.error();
    if (!object.ok() || !object->built())
      problems[i] = object.ok() ? object->Reason() : object.error().message;
  });
  // They come after the binding, whose definitions then win.
  KernelUnderTest all = kernel;
  for (size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].empty()) {
      all.own.units.push_back(kernel.unlinked[i]);
    } else {
      ledger.AddGap(fmt::format("the lines of {} are not counted, since {} cannot compile it: {}",
                                kernel.unlinked[i].source.string(), config.label, problems[i]));
    }
  }
  ASSIGN_OR_RETURN(const KernelBuild build, LinkWithStandIns(all, target, config));
  WholeKernel whole = {build};
  const size_t binding = kernel.own.units.size() - 1;
  for (size_t i = 0; i < all.own.units.size(); ++i) {
    if (i >= kernel.kernel_units && i <= binding) continue;
    whole.sources.insert(all.own.units[i].source);
    for (const Path& file : build.artifact.dependencies[i]) whole.files.insert(Absolute(file));
  }
  const Path folder = all.own.units[binding].source.parent_path();
  for (const Path& file : build.artifact.dependencies[binding]) {
    if (IsWithin(Absolute(file), folder) && !whole.files.contains(Absolute(file)))
      whole.binding_files.push_back(Absolute(file));
  }
  return whole;
}

}  // namespace ctxfuzz
