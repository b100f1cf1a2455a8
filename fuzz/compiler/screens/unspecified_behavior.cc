#include "fuzz/compiler/screens/unspecified_behavior.h"

#include <algorithm>

#include "fuzz/compiler/run/comparison_builds.h"
#include "oracle/programs/source/evaluation_order.h"

namespace ctxfuzz::programs {
namespace {

// Under these a correct program may compute something else, or be unable to call the C library.
const Words kDialectFlags = {"-mabi=apcs",
                             "-mabi=atpcs",
                             "-mstructure-size-boundary=",
                             "-fpcc-struct-return",
                             "-fcall-used-",
                             "-fcall-saved-",
                             "-frwpi",
                             "-msingle-pic-base",
                             "-fsingle-precision-constant",
                             "-funsigned-bitfields",
                             "-fno-signed-bitfields",
                             "-fsso-struct=",
                             "-fexec-charset=",
                             "-fwide-exec-charset=",
                             "-fcx-limited-range",
                             "-fcx-fortran-rules",
                             "-mfp16-format=alternative",
                             "-mms-bitfields",
                             "-trigraphs"};

// The C library may round these either way, and a compiler that folds a call rounds it correctly.
const Words kInexactFunctions = {"sin",  "cos",   "tan",  "asin",  "acos",   "atan",  "atan2",
                                 "sinh", "cosh",  "tanh", "asinh", "acosh",  "atanh", "exp",
                                 "exp2", "expm1", "log",  "log2",  "log10",  "log1p", "pow",
                                 "cbrt", "hypot", "erf",  "erfc",  "tgamma", "lgamma"};

// The runtime has a variant of each, which returns other numbers of the same sign.
const Words kComparingFunctions = {"memcmp", "strcmp", "strncmp", "strcasecmp", "strncasecmp"};

// Whether GCC gives the right result at -O0, and another with `flags`.
Result<bool> ChangesUnoptimised(const Program& program, const SuspectBuild& suspect,
                                const Words& flags) {
  const Execution& right = suspect.control->run;
  for (const Config& plain : ComparisonBuilds(suspect.failing.config, "-O0")) {
    if (!plain.compiler.is_gcc()) continue;
    ASSIGN_OR_RETURN(const Trial varied, TryProgram(program, WithFlags(plain, flags)));
    if (!varied.ran() || SameResult(varied.run, right)) return false;
    ASSIGN_OR_RETURN(const Trial unvaried, TryProgram(program, plain));
    return SameResult(unvaried.run, right);
  }
  return false;
}

}  // namespace

// Without optimising, GCC can be made to lay variables out and share strings as optimisers do.
Result<Outcome> VaryTheLayout(const Program& program, const SuspectBuild& suspect) {
  ASSIGN_OR_RETURN(
      const bool changes,
      ChangesUnoptimised(program, suspect, {"-ftoplevel-reorder", "-fmerge-constants"}));
  if (!changes) return Outcome{};
  return Outcome{.fault = "even at -O0 its result depends on where its variables and strings lie"};
}

Result<Outcome> StopFoldingMaths(const Program& program, const SuspectBuild& suspect) {
  Words flags;
  for (const std::string& stem : kInexactFunctions) {
    for (const std::string& name : {stem, stem + "f", stem + "l"}) {
      if (suspect.control->image->Find(name) != nullptr) flags.push_back("-fno-builtin-" + name);
    }
  }
  if (flags.empty()) return Outcome{};
  ASSIGN_OR_RETURN(const bool cured,
                   IsCured(program, WithFlags(suspect.failing.config, flags), suspect));
  if (!cured) return Outcome{};
  return Outcome{.fault = fmt::format("it depends on how the maths library rounds: {} cures it",
                                      Join(flags, " "))};
}

// The witnesses do not get these flags, so the suspect's own compiler is asked at -O0.
Result<Outcome> DropDialectFlags(const Program& program, const SuspectBuild& suspect) {
  const Config& failing = suspect.failing.config;
  Config standard = failing;
  Words dropped;
  std::erase_if(standard.flags, [&](const std::string& flag) {
    const bool departs = std::ranges::any_of(
        kDialectFlags, [&](const std::string& prefix) { return flag.starts_with(prefix); });
    if (departs) dropped.push_back(flag);
    return departs;
  });
  if (dropped.empty()) return Outcome{};
  ASSIGN_OR_RETURN(const bool cured, IsCured(program, standard, suspect));
  if (!cured) return Outcome{};
  ASSIGN_OR_RETURN(const bool suits, IsCured(program, WithFlags(failing, {"-O0"}), suspect));
  const std::string why =
      fmt::format("it passes without {}, which changes what C means or how the C library is called",
                  Join(dropped, " "));
  // The library is built for the AAPCS, and -O0 may suit it by luck.
  const bool misfits = program.facts.uses_library && !LastFlag(dropped, {"-mabi="}).empty();
  return suits && !misfits ? Outcome{.caveat = why} : Outcome{.fault = why};
}

Result<Outcome> VaryComparisons(const Program& program, const SuspectBuild& suspect) {
  if (!program.facts.compares_memory) return Outcome{};
  Words flags;
  for (const std::string& name : kComparingFunctions)
    flags.push_back(fmt::format("-D{0}=cf_other_{0}", name));
  ASSIGN_OR_RETURN(const bool changes, ChangesUnoptimised(program, suspect, flags));
  if (!changes) return Outcome{};
  return Outcome{.fault = "it depends on more than the sign of what memcmp or strcmp returns"};
}

Result<Outcome> RemovePadding(const Program& program, const SuspectBuild& suspect) {
  const Trial& failing = suspect.failing;
  if (!program.facts.compares_bytes || !failing.ComputesSomethingElse()) return Outcome{};
  ASSIGN_OR_RETURN(const std::string diagnostics,
                   Diagnose(program, WithFlags(failing.config, {"-Wpadded"})));
  if (!Contains(diagnostics, "[-Wpadded")) return Outcome{};
  ASSIGN_OR_RETURN(const bool cured,
                   IsCured(program, WithFlags(failing.config, {"-fpack-struct"}), suspect));
  if (!cured) return Outcome{};
  return Outcome{.fault =
                     "it seems to compare padding, which a copy or a store may change: it calls "
                     "memcmp, and -fpack-struct cures it"};
}

Result<std::string> FindFamiliesChoice(const Program& program) {
  if (program.facts.has_wide_bit_field)
    return std::string("how to compute with a bit-field that is wider than an int");
  for (const Unit& unit : program.recipe.units) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(Absolute(unit.source, unit.directory)));
    if (const std::optional<std::string> call = FindUnorderedCall(text)) {
      return fmt::format(
          "in which order to evaluate operands: in {} {}, which another operand uses",
          unit.source.filename().string(), *call);
    }
  }
  return std::string();
}

}  // namespace ctxfuzz::programs
