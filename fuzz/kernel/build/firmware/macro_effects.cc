#include "fuzz/kernel/build/firmware/macro_effects.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/spelling.h"

namespace ctxfuzz {
namespace {

struct Preprocessed {
  std::string code;
  std::map<std::string, std::string> macros;  // As they stand at the unit's end.

  std::optional<std::string> ValueOf(const std::string& name) const {
    return macros.contains(name) ? std::optional(macros.at(name)) : std::nullopt;
  }
};

bool SameValue(const std::optional<std::string>& a, const std::optional<std::string>& b) {
  return a && b ? ReplaceAll(*a, " ", "") == ReplaceAll(*b, " ", "") : a == b;
}

// Nothing if it stops at an #error, or is assembly that is not preprocessed.
Result<std::optional<Preprocessed>> Preprocess(const Unit& unit, const CompileUnit& compile) {
  const std::optional<Preprocessed> none;
  if (unit.language == "assembler") return none;
  Unit copy = unit;
  if (copy.language.empty()) copy.language = LanguageOfSuffix(unit.source);
  ASSIGN_OR_RETURN(const Artifact output, compile(copy, {"-E", "-P", "-dD"}));
  if (!output.built()) return none;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(output.path));
  Preprocessed result;
  for (const PreprocessorLine& line : PreprocessorLines(text)) {
    if (line.directive == "define") result.macros[line.macro] = line.rest;
    if (line.directive == "undef") result.macros.erase(line.macro);
    if (line.macro.empty()) result.code += line.rest;
  }
  return std::optional(std::move(result));
}

// Whether `setting` is what `unit` has anyway, or else changes its code. `with` is under it.
Result<bool> IsOwnOrChangesCode(Unit unit, const MacroSetting& setting, const Preprocessed& with,
                                const CompileUnit& compile) {
  std::erase(unit.macros, setting);
  ASSIGN_OR_RETURN(const std::optional<Preprocessed> without, Preprocess(unit, compile));
  return !without || without->code != with.code ||
         SameValue(without->ValueOf(setting.name), with.ValueOf(setting.name));
}

}  // namespace

Status CheckMacrosAreUsed(const std::vector<Unit>& units, const CompileUnit& compile) {
  MacroSettings unused = units.front().macros;
  std::set<Path> seen;
  Words tested;
  for (const Unit& unit : units) {
    if (unused.empty()) break;
    const Result<Artifact> object = compile(unit, {});
    if (!object.ok()) continue;
    for (const Path& file : object->dependencies.front()) {
      if (!seen.insert(file).second) continue;
      ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
      std::erase_if(unused, [&](const auto& setting) { return UsesMacro(text, setting.name); });
      for (const PreprocessorLine& line : PreprocessorLines(text)) {
        if (line.directive == "ifdef" || line.directive == "ifndef") tested.push_back(line.rest);
        if (!line.macro.empty()) tested.push_back(line.macro);
      }
    }
  }
  if (unused.empty()) return Ok();
  const std::string& name = unused.front().name;
  std::erase(tested, name);
  const std::string suggestion = Suggestion(name, tested);
  return Fail("no file of the kernel tests or uses the macro {}{}", name,
              suggestion.ends_with('?') ? ". " + suggestion : "");
}

Result<std::string> CheckMacrosTakeEffect(const std::vector<Unit>& kernel,
                                          const CompileUnit& compile, Ledger& ledger) {
  const MacroSettings& settings = kernel.front().macros;
  MacroSettings idle = settings;
  for (const Unit& unit : kernel) {
    ASSIGN_OR_RETURN(const std::optional<Preprocessed> with, Preprocess(unit, compile));
    if (!with) continue;
    for (const MacroSetting& setting : settings) {
      const std::optional<std::string> value = with->ValueOf(setting.name);
      if (!SameValue(value, setting.value)) {
        if (setting.value) {
          return fmt::format("{} does not take effect: {} ends up with {}", setting.text(),
                             unit.source.filename().string(),
                             MacroSetting{setting.name, value}.text());
        }
        ledger.AddGap(fmt::format("{} is left undefined, and the sources then give it the value {}",
                                  setting.name, value.value_or("")));
      }
      if (std::ranges::count(idle, setting) == 0) continue;
      ASSIGN_OR_RETURN(const bool counts, IsOwnOrChangesCode(unit, setting, *with, compile));
      if (counts) std::erase(idle, setting);
    }
  }
  for (const MacroSetting& setting : idle) {
    ledger.AddGap(fmt::format("{} changes none of the code that is built{}", setting.text(),
                              settings.size() > 1 ? ", in " + CombinationItem(settings).name : ""));
  }
  return std::string();
}

Item CombinationItem(const MacroSettings& settings) {
  return {Topic::kCombination, QuoteWords(MacroTexts(settings))};
}

}  // namespace ctxfuzz
