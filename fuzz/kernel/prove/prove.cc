#include "fuzz/kernel/prove/prove.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/process.h"
#include "fuzz/kernel/prove/refute.h"
#include "reports/json.h"

namespace ctxfuzz {
namespace {

constexpr int kProofFormat = 1;
// For a failure that takes a history, which the solver's values do not give.
constexpr Seconds kSearchTime{10};

struct BuildProof {
  proof::Proof proof;
  double seconds = 0;
  std::string refuted_by;

  const char* result() const {
    return proof.proved() ? "proved" : refuted_by.empty() ? "neither" : "refuted";
  }
};

BuildProof ProveBuild(const KernelUnderTest& kernel, const KernelBuild& build,
                      const SchedulerSymbols& scheduler, Seconds limit) {
  const Result<proof::Port> port = PortOfBuild(kernel, build, scheduler);
  if (!port.ok()) return {{port.error().message}};
  const Stopwatch stopwatch;
  BuildProof result = {
      proof::Prove(*port, [&] { return Interrupted() || stopwatch.Elapsed() > limit; })};
  result.seconds = stopwatch.Elapsed().count();
  return result;
}

// Looks for a run that fails, for each build that is not proved.
struct Refutation {
  bool IsOpen(size_t i) const {
    return !proofs[i].proof.proved() && proofs[i].refuted_by.empty() && !Interrupted();
  }

  // A finding names all builds that it shows in. A kernel may have bugs that are not its handler's.
  Status Add(const KernelBuild& origin, const Sequence& sequence, const char* by) {
    Report own;
    RETURN_IF_ERROR(AddFinding(kernel, builds, origin, sequence, options, own));
    for (const Finding& finding : own.findings) {
      // It has taken the folder of any with its signature.
      std::erase_if(report.findings,
                    [&](const Finding& other) { return other.signature == finding.signature; });
      const bool of_switch = kernel.traits.reference || finding.kind != FindingKind::kSchedule;
      for (size_t i = 0; of_switch && i < builds.size(); ++i) {
        if (proofs[i].refuted_by.empty() && finding.target == builds[i].target->name &&
            HasWord(finding.compilers, builds[i].config.label))
          proofs[i].refuted_by = by;
      }
    }
    report.Merge(own);
    return Ok();
  }

  Status TrySolversValues() {
    for (size_t i = 0; i < builds.size(); ++i) {
      for (const proof::Counterexample& example : proofs[i].proof.counterexamples) {
        if (!IsOpen(i)) break;
        progress.Update("trying the solver's values on the emulator");
        ASSIGN_OR_RETURN(const std::optional<Sequence> failing, Refute(builds[i], example));
        if (failing) RETURN_IF_ERROR(Add(builds[i], *failing, "the solver's values"));
      }
    }
    return Ok();
  }

  // Until a search refutes no more.
  Status SearchTheRest() {
    SearchOptions search = options.search;
    search.time = std::min(kSearchTime, *search.time);
    for (size_t before = SIZE_MAX;;) {
      std::vector<KernelBuild> open;
      for (size_t i = 0; i < builds.size(); ++i) {
        if (IsOpen(i) &&
            (!proofs[i].proof.counterexamples.empty() || kernel.hardware != Hardware::kPlain))
          open.push_back(builds[i]);
      }
      if (open.empty() || std::exchange(before, open.size()) == open.size()) return Ok();
      ASSIGN_OR_RETURN(const SearchResult found, Search(kernel, open, search, &progress));
      if (found.hit) RETURN_IF_ERROR(Add(open[found.hit->build], found.hit->sequence, "a search"));
    }
  }

  const KernelUnderTest& kernel;
  const std::vector<KernelBuild>& builds;
  const SessionOptions& options;
  std::vector<BuildProof>& proofs;
  Report& report;
  Progress& progress;
};

Json JsonOfProof(const KernelUnderTest& kernel, const KernelBuild& build,
                 const BuildProof& result) {
  Json json = {{"port", kernel.name},
               {"target", build.target->name},
               {"compiler", build.config.label},
               {"result", result.result()},
               {"seconds", result.seconds}};
  if (!result.proof.proved()) json["obstacle"] = result.proof.obstacle;
  if (!result.refuted_by.empty()) json["refuted_by"] = result.refuted_by;
  if (!result.proof.proved()) return json;
  json.update({{"statement", result.proof.statement},
               {"assumptions", result.proof.assumptions},
               {"paths", result.proof.paths},
               {"queries", result.proof.query_count}});
  return json;
}

// Adds the image's hash and the record's path to `json`.
Status SaveRecord(const KernelBuild& build, const proof::Proof& proof, const Path& out,
                  Json& json) {
  ASSIGN_OR_RETURN(const std::string image, ReadFile(build.artifact.path));
  json["format"] = kProofFormat;
  json["image_xxh128"] = HexHash(image);
  const Path folder =
      out / "proofs" /
      fmt::format("{}-{}", build.target->name,
                  HexHash(image + build.config.label + Join(proof.statement, ""), 12));
  RETURN_IF_ERROR(WriteFile(folder / "image.elf", image));
  RETURN_IF_ERROR(WriteFile(folder / "queries.smt2", proof.queries));
  RETURN_IF_ERROR(WriteFile(folder / "proof.json", FormatJson(json)));
  json["path"] = folder.string();
  return Ok();
}

// A sentence that is not of all proved builds says of how many it is.
void AddSentences(const std::vector<BuildProof>& proofs, const std::string& heading,
                  Words proof::Proof::*part, Words& text) {
  Words all, seen;
  size_t proved = 0;
  for (const BuildProof& each : proofs) {
    if (each.proof.proved()) Append(all, each.proof.*part), ++proved;
  }
  if (proved != 0) text.push_back(heading);
  for (const std::string& sentence : all) {
    if (HasWord(seen, sentence)) continue;
    seen.push_back(sentence);
    const size_t count = std::ranges::count(all, sentence);
    text.push_back(count == proved ? "  " + sentence
                                   : fmt::format("  In {}: {}", Plural(count, "build"), sentence));
  }
}

}  // namespace

Status ProveBuilds(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                   const SchedulerSymbols& scheduler, const SessionOptions& options, Report& report,
                   Progress& progress) {
  std::vector<BuildProof> proofs(builds.size());
  ParallelFor(builds.size(), options.search.jobs, [&](size_t i) {
    progress.Update(fmt::format("proving {} of {}", i + 1, builds.size()));
    proofs[i] = ProveBuild(kernel, builds[i], scheduler, *options.search.time);
  });
  Refutation refutation = {kernel, builds, options, proofs, report, progress};
  RETURN_IF_ERROR(refutation.TrySolversValues());
  RETURN_IF_ERROR(refutation.SearchTheRest());

  Json all = Json::array();
  Words text;
  for (size_t i = 0; i < builds.size(); ++i) {
    const KernelBuild& build = builds[i];
    BuildProof& result = proofs[i];
    if (result.proof.proved() && !result.refuted_by.empty())
      result.proof.obstacle =
          "a run fails although the proof went through, so an assumption does not hold";
    Json& json = all.emplace_back(JsonOfProof(kernel, build, result));
    const std::string name = fmt::format("{}, {}", build.target->name, build.config.label);
    if (result.proof.proved()) {
      RETURN_IF_ERROR(SaveRecord(build, result.proof, options.out, json));
      text.push_back(fmt::format("proved   {}: {} in {:.1f} s, kept in {}", name,
                                 Plural(result.proof.paths, "path"), result.seconds,
                                 JsonText(json, "path")));
      ++report.stats.counts["proofs"];
      if (HasWord(build.config.flags, "-flto") && kernel.traits.reference &&
          !kernel.own.units.empty())
        report.ledger.AddGap(
            "with -flto, a caller may have its own copy of a C function of the port. Only the "
            "function itself is proved");
    } else {
      text.push_back(fmt::format("{}  {}: {}", result.result(), name, result.proof.obstacle));
    }
    if (!result.proof.proved() && result.refuted_by.empty()) {
      report.ledger.Skip(build.item(), "it is not proved");
      report.ledger.AddDoubt("neither proved nor refuted: " + result.proof.obstacle);
    } else {
      report.ledger.Check(build.item());
    }
  }
  AddSentences(proofs, "statement", &proof::Proof::statement, text);
  AddSentences(proofs, "assumptions", &proof::Proof::assumptions, text);
  report.sections.push_back({"proofs", FormatJson(all), text});
  report.stats.counts["builds"] = builds.size();
  report.stats.counts.try_emplace("proofs", 0);
  if (report.findings.empty()) report.ledger.policy.clear(), report.ledger.waivers.clear();
  return Ok();
}

}  // namespace ctxfuzz
