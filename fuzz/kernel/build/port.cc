#include "fuzz/kernel/build/port.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// Empty, with the reason in `problem`, if a unit does not compile.
Result<std::optional<std::vector<Symbol>>> DefinedSymbols(const Recipe& recipe,
                                                          const TargetConfig& choice,
                                                          std::string& problem) {
  const auto& [target, config] = choice;
  std::vector<Symbol> symbols;
  for (Unit unit : recipe.units) {
    unit.flags.emplace_back("-fno-lto");
    ASSIGN_OR_RETURN(const Artifact object, Compile(*target, config, recipe, unit));
    if (!object.built()) {
      if (problem.empty()) {
        problem = fmt::format("{} does not build. For {}, {} says:\n{}", unit.source.string(),
                              target->name, config.label, Trim(object.diagnostics.substr(0, 2000)));
      }
      return std::optional<std::vector<Symbol>>();
    }
    ASSIGN_OR_RETURN(const Image image, Image::Load(object.path));
    std::ranges::copy_if(image.symbols(), std::back_inserter(symbols), &Symbol::defined);
  }
  return std::optional(symbols);
}

Result<bool> IsPreemptive(const std::vector<Symbol>& symbols, const Target& target) {
  const auto find = [&](std::string_view name) {
    return std::ranges::find(symbols, name, &Symbol::name);
  };
  const Words handlers =
      target.thumb_only() ? Words{"PendSV_Handler"} : Words{"IRQ_Handler", "SVC_Handler"};
  const bool preemptive = find(handlers[0]) != symbols.end();
  Words needed = {"ctxInit", preemptive ? "ctxStart" : "ctxSwitch"};
  if (preemptive) Append(needed, handlers);
  for (const std::string& name : needed) {
    if (find(name) == symbols.end()) {
      return Fail("the port does not define {}. A {} port needs {}: see docs/reference/ports.md",
                  name, preemptive ? "preemptive" : "cooperative", Join(needed, ", "));
    }
    if (!find(name)->global) {
      return Fail("the port's {0} is local to its file. Add `.global {0}`, or drop `static`", name);
    }
  }
  return preemptive;
}

}  // namespace

Result<std::vector<Symbol>> SymbolsOfPort(const KernelUnderTest& kernel, KernelBuild build) {
  ASSIGN_OR_RETURN(Recipe recipe, KernelRecipe(kernel, build));
  if (kernel.own.units.empty()) {
    std::erase_if(recipe.units,
                  [](const Unit& unit) { return unit.source.parent_path().filename() != "ports"; });
  } else {
    recipe.units.resize(kernel.own.units.size());
  }
  std::string problem;
  ASSIGN_OR_RETURN(const auto symbols,
                   DefinedSymbols(recipe, {build.target, build.config}, problem));
  if (!symbols) return Error{problem};
  return *symbols;
}

// A port for ARM state need not be ready for callers in Thumb state.
MatrixAxes PortAxes() { return {.instruction_set = false}; }

Result<KernelUnderTest> KernelWithPort(const Words& files, const Words& flags,
                                       const std::vector<TargetConfig>& choices) {
  Recipe recipe;
  Words names;
  for (const std::string& file : files) {
    recipe.units.push_back({Absolute(file), flags});
    names.push_back(Path(file).filename());
  }
  std::string problem;
  for (const TargetConfig& choice : choices) {
    ASSIGN_OR_RETURN(const auto symbols, DefinedSymbols(recipe, choice, problem));
    // BuildAll tries this configuration again, and records its failure.
    if (!symbols) continue;
    ASSIGN_OR_RETURN(const bool preemptive, IsPreemptive(*symbols, *choice.first));
    KernelUnderTest kernel = ReferenceKernel(preemptive);
    kernel.name = Join(names, " ");
    kernel.traits.preserve_fpscr = false;
    kernel.own = recipe;
    return kernel;
  }
  return Error{problem};
}

}  // namespace ctxfuzz
