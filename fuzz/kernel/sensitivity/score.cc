#include "fuzz/kernel/sensitivity/score.h"

#include <nlohmann/json.hpp>

#include "fuzz/kernel/search/kernel_coverage.h"

namespace ctxfuzz {
namespace {

struct MutantTally {
  size_t mutants = 0;
  size_t noticed = 0;
  size_t not_run = 0;
  size_t equivalent = 0;  // Listed, and not noticed.

  void Add(const JudgedMutant& judged) {
    ++mutants;
    noticed += judged.outcome.noticed();
    equivalent += judged.listed && !judged.outcome.noticed();
    not_run += !judged.outcome.ran;
  }

  Json ToJson() const {
    const auto share = [&](size_t whole) {
      return whole == 0 ? Json() : Json(static_cast<double>(noticed) / static_cast<double>(whole));
    };
    return {{"mutants", mutants},      {"noticed", noticed},
            {"not_run", not_run},      {"equivalent", equivalent},
            {"score", share(mutants)}, {"score_without_equivalent", share(mutants - equivalent)}};
  }
};

Json MutantToJson(const JudgedMutant& judged) {
  const Mutant& mutant = judged.mutant;
  Json json = {{"id", mutant.id},
               {"kind", NameOf(mutant.mutation.kind)},
               {"file", mutant.file.string()},
               {"line", mutant.line},
               {"function", mutant.function},
               {"text", mutant.text},
               {"change", judged.change},
               {"ran", judged.outcome.ran},
               {"linked", mutant.linked},
               {"equivalent", judged.listed},
               {"sequences", judged.outcome.sequences}};
  if (judged.outcome.noticed()) json["noticed_by"] = judged.outcome.noticed_by;
  return json;
}

// Each starts with its id, so that the line can be pasted into the file of --equivalent.
Words FormatSurvivors(const std::vector<JudgedMutant>& mutants) {
  Words groups[] = {{"survivors that ran"},
                    {"survivors that never ran"},
                    {"survivors that are listed as equivalent"}};
  for (const JudgedMutant& judged : mutants) {
    if (judged.outcome.noticed()) continue;
    const Mutant& mutant = judged.mutant;
    Append(
        groups[judged.listed        ? 2
               : judged.outcome.ran ? 0
                                    : 1],
        {fmt::format("  {}  {}{}", mutant.id, judged.change,
                     judged.outcome.ran
                         ? ", and passes " + Plural(judged.outcome.sequences, "sequence")
                         : ""),
         fmt::format("    {}:{}  {}", mutant.file.filename().string(), mutant.line, mutant.text)});
  }
  Words text;
  for (const Words& group : groups) {
    if (group.size() > 1) Append(text, group);
  }
  return text;
}

}  // namespace

ReportSection DescribeScore(const KernelBuild& build, const std::vector<JudgedMutant>& mutants,
                            size_t possible) {
  MutantTally all;
  std::map<MutationKind, MutantTally> kinds;
  std::map<Path, MutantTally> files;
  for (const JudgedMutant& judged : mutants) {
    all.Add(judged);
    kinds[judged.mutant.mutation.kind].Add(judged);
    files[judged.mutant.file].Add(judged);
  }
  Json json = all.ToJson();
  json.update({{"target", build.target->name},
               {"compiler", build.config.label},
               {"possible", possible},
               {"survivors", Json::array()},
               {"noticed_mutants", Json::array()}});
  for (const JudgedMutant& judged : mutants)
    json[judged.outcome.noticed() ? "noticed_mutants" : "survivors"].push_back(
        MutantToJson(judged));
  for (const auto& [path, tally] : files) json["files"][path.string()] = tally.ToJson();

  Words text = FormatSurvivors(mutants);
  const auto row = [&](std::string_view label, const std::string& value) {
    text.push_back(fmt::format("  {:18}  {}", label, value));
  };
  text.push_back(fmt::format("mutants noticed, with {} on {}, in a sample of {} from {}",
                             build.config.label, build.target->name, WithCommas(all.mutants),
                             WithCommas(possible)));
  for (const auto& [kind, tally] : kinds) {
    json["kinds"][std::string(NameOf(kind))] = tally.ToJson();
    row(NameOf(kind), FormatShare(tally.noticed, tally.mutants));
  }
  row("of those that ran", FormatShare(all.noticed, all.mutants - all.not_run));
  row("all", FormatShare(all.noticed, all.mutants));
  if (all.equivalent != 0)
    row("without equivalent", FormatShare(all.noticed, all.mutants - all.equivalent));
  return {"sensitivity", FormatJson(json), text};
}

}  // namespace ctxfuzz
