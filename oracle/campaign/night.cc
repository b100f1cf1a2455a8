#include "oracle/campaign/night.h"

#include <algorithm>
#include <cstdlib>

#include "oracle/campaign/combinations.h"

namespace ctxfuzz {
namespace {

constexpr std::string_view kOnlyShard = "1/1";

}  // namespace

Words DoubtsThatOutlastJob(const Ledger& job, Words doubts) {
  Ledger named_builds;
  for (const auto& [item, entry] : job.EntriesOf(Topic::kBuild)) {
    if (!entry.required) continue;
    named_builds.Require(item);
    named_builds.Check(item, entry.checks);
    if (!entry.skipped.empty()) named_builds.Skip(item, entry.skipped);
  }
  if (named_builds.entries().empty()) return doubts;
  const Words about_builds = named_builds.Doubts();
  std::erase_if(doubts, [&](const std::string& doubt) { return HasWord(about_builds, doubt); });
  return doubts;
}

bool SetUpLooksBroken(uint64_t programs, uint64_t distinct_findings) {
  constexpr uint64_t kEnoughPrograms = 20;  // Fewer may all fail by chance.
  return programs >= kEnoughPrograms && distinct_findings * 10 >= programs * 9;
}

void AddSearchLedgers(const std::map<std::string, Ledger>& searches, Ledger& night) {
  std::optional<CodeCoverage> sum;
  Words policies;
  for (const auto& [name, ledger] : searches) {
    night.Merge(ledger);
    if (const std::string untried = DescribeUntriedCombinations(ledger); !untried.empty())
      night.AddGap(fmt::format("{}: {}", name, untried));
    if (!ledger.policy.empty() && !HasWord(policies, ledger.policy)) {
      policies.push_back(ledger.policy);
    }
    if (const std::optional<CodeCoverage>& code = ledger.coverage) {
      const CodeCoverage before = sum.value_or(CodeCoverage());
      sum = {before.lines + code->lines, before.lines_run + code->lines_run,
             before.functions + code->functions, before.functions_run + code->functions_run};
    }
  }
  night.coverage = sum;
  night.policy = Join(policies, "; ");
}

void JudgeSearches(const std::vector<SearchOutcome>& searches, Ledger& night) {
  if (searches.empty()) night.AddDoubt("no search ran");
  for (const SearchOutcome& search : searches) {
    const Item item = {Topic::kSearch, search.name};
    night.Require(item);
    night.Check(item, search.checks);
    if (search.checks == 0 && search.jobs != 0) night.Skip(item, "no job of it checked anything");
    if (search.failed_jobs != 0) {
      night.AddGap(fmt::format("{}: {} of {} failed", search.name, search.failed_jobs,
                               Plural(search.jobs, "job")));
    }
  }
}

std::string DescribeShard(const std::string& name) {
  return name == kOnlyShard ? "the run" : "shard " + name;
}

void JudgeShard(const ShardOutcome& shard, Ledger& night) {
  // Without shards, JudgeSearches has already said that nothing was checked.
  if (shard.checked_nothing && shard.name != kOnlyShard) {
    night.AddDoubt(DescribeShard(shard.name) + " checked nothing");
  } else if (!shard.finished) {
    night.AddGap(DescribeShard(shard.name) + " did not reach its end");
  }
}

std::string DescribeMissingShards(const Words& present) {
  constexpr size_t kMostNamed = 10;
  int count = 0;
  for (const std::string& shard : present) {
    count = std::max(count, std::atoi(shard.substr(shard.find('/') + 1).c_str()));
  }
  Words missing;
  for (int i = 1; i <= count && missing.size() <= kMostNamed; ++i) {
    if (!HasWord(present, fmt::format("{}/{}", i, count))) missing.push_back(std::to_string(i));
  }
  if (missing.size() > kMostNamed) missing.back() = "...";
  return missing.empty() ? ""
                         : fmt::format("shards missing, of {}: {}", count, Join(missing, ", "));
}

void JudgeReplay(const std::string& signature, FindingStatus status, bool replayed, Ledger& night) {
  const Item item = {Topic::kFinding, signature};
  if (replayed) {
    night.Check(item);
  } else if (status != FindingStatus::kNew) {
    night.Skip(item, "it was not replayed");
  }
}

Ledger WithRunDoubts(Ledger night, const std::string& missing_shards, bool set_up_broken) {
  night.AddDoubt(missing_shards);
  if (set_up_broken) night.AddDoubt("the set-up is broken");
  return night;
}

}  // namespace ctxfuzz
