#include "reports/evidence.h"

#include <nlohmann/json.hpp>

namespace ctxfuzz {
namespace {

// With the labels, this makes lines of 100 columns.
constexpr size_t kWidth = 85;

struct TopicRow {
  Topic topic;
  const char* key;    // In JSON.
  const char* label;  // In text. Null for a topic that is summed up in another way.
};

constexpr TopicRow kTopicRows[] = {
    {Topic::kTarget, "targets", nullptr},
    {Topic::kSearch, "searches", "searches"},
    {Topic::kGenerator, "generators", "generators"},
    {Topic::kCombination, "combinations", nullptr},
    {Topic::kOperation, "operations", "operations"},
    {Topic::kInterrupt, "interrupts", "interrupts"},
    {Topic::kTaskState, "interrupted_states", "interrupted"},
    {Topic::kMonitor, "monitors", "monitors"},
    {Topic::kFinding, "replayed", nullptr},
    {Topic::kFault, "faults", nullptr},
};

std::string Share(uint64_t part, uint64_t whole, std::string_view noun) {
  return fmt::format("{} of {} ({}%)", WithCommas(part), Plural(whole, noun),
                     whole == 0 ? 0 : part * 100 / whole);
}

// "7 of 8", or nothing if the topic has no entry.
std::string CountChecked(const Ledger& ledger, Topic topic) {
  const auto entries = ledger.EntriesOf(topic);
  const auto checked =
      std::ranges::count_if(entries, [](const auto& entry) { return entry.second.checks != 0; });
  return entries.empty() ? "" : fmt::format("{} of {}", checked, entries.size());
}

// Breaks `line` between words, preferring the gaps of a list.
Words Wrap(std::string_view line, size_t width) {
  Words lines;
  while (line.size() > width) {
    size_t cut = line.rfind(", ", width - 1) + 1;
    if (cut < width * 2 / 3) cut = line.rfind(' ', width);
    if (cut == std::string_view::npos || cut == 0) break;
    lines.emplace_back(line.substr(0, cut));
    line.remove_prefix(cut + 1);
  }
  lines.emplace_back(line);
  return lines;
}

}  // namespace

std::vector<Detail> DescribeEvidence(const Ledger& ledger) {
  std::vector<Detail> details;
  const auto add = [&](const char* label, const std::string& line) {
    if (!line.empty()) details.push_back({label, {line}});
  };
  Words targets;
  for (const auto& [item, entry] : ledger.EntriesOf(Topic::kTarget)) {
    if (entry.checks != 0) targets.push_back(item.name);
  }
  add("builds",
      CountChecked(ledger, Topic::kBuild) + (targets.empty() ? "" : ", on " + Join(targets, ", ")));
  Words combinations;
  for (const auto& [item, entry] : ledger.EntriesOf(Topic::kCombination)) {
    if (entry.checks != 0) combinations.push_back(item.name + ": " + WithCommas(entry.checks));
  }
  if (!combinations.empty()) details.push_back({"macros", combinations});
  for (const TopicRow& row : kTopicRows) {
    if (row.label == nullptr) continue;
    Words counts;
    for (const auto& [item, entry] : ledger.EntriesOf(row.topic)) {
      if (entry.checks != 0) counts.push_back(item.name + " " + WithCommas(entry.checks));
    }
    add(row.label, Join(counts, ", "));
  }
  add("replayed", CountChecked(ledger, Topic::kFinding));
  if (const std::optional<CodeCoverage>& code = ledger.coverage) {
    add("code run", Share(code->lines_run, code->lines, "line") + ", " +
                        Share(code->functions_run, code->functions, "function"));
  }
  add("policy", ledger.policy);
  Words waivers;
  for (const auto& [name, times] : ledger.waivers)
    waivers.push_back(name + " " + WithCommas(times));
  add("waived", Join(waivers, ", "));
  if (const Words gaps = ledger.Gaps(); !gaps.empty()) details.push_back({"gaps", gaps});
  return details;
}

std::string FormatDetails(const std::vector<Detail>& details) {
  std::string text;
  for (const Detail& detail : details) {
    // People search logs for these sentences, so each stays on one line.
    const bool whole = detail.label == "gaps" || detail.label == "doubts";
    std::string_view label = detail.label;
    for (const std::string& line : detail.lines) {
      for (const std::string& part : whole ? Words{line} : Wrap(line, kWidth)) {
        text += fmt::format("  {:<11}  {}\n", std::exchange(label, ""), part);
      }
    }
  }
  return text.empty() ? "" : "evidence\n" + text;
}

std::string FormatEvidence(const Ledger& ledger, Verdict verdict) {
  const Words doubts = verdict == Verdict::kInconclusive ? ledger.Doubts() : Words();
  std::vector<Detail> details = DescribeEvidence(ledger);
  if (verdict == Verdict::kFindings) details = {{"gaps", ledger.ExplainedGaps()}};
  for (Detail& detail : details) {
    std::erase_if(detail.lines, [&](const std::string& line) { return HasWord(doubts, line); });
  }
  std::string text = FormatDetails(details);
  for (const std::string& doubt : doubts) text += doubt + "\n";
  return text;
}

Json EvidenceToJson(const Ledger& ledger) {
  Json json = {{"builds", Json::array()}, {"gaps", ledger.Gaps()}, {"doubts", ledger.Doubts()}};
  for (const TopicRow& row : kTopicRows) {
    for (const auto& [item, entry] : ledger.EntriesOf(row.topic)) {
      json[row.key][item.name] = entry.checks;
      if (!entry.skipped.empty()) json["skipped"][row.key][item.name] = entry.skipped;
    }
  }
  for (const auto& [item, entry] : ledger.EntriesOf(Topic::kBuild)) {
    Json build = {{"target", item.target},
                  {"compiler", item.name},
                  {"named", entry.required},
                  {"checks", entry.checks}};
    if (!entry.skipped.empty()) build["skipped"] = entry.skipped;
    json["builds"].push_back(build);
  }
  if (const std::optional<CodeCoverage>& code = ledger.coverage) {
    json["coverage"] = {{"lines", code->lines},
                        {"lines_run", code->lines_run},
                        {"functions", code->functions},
                        {"functions_run", code->functions_run}};
  }
  if (!ledger.policy.empty()) json["policy"] = ledger.policy;
  if (!ledger.waivers.empty()) json["waivers"] = ledger.waivers;
  return json;
}

Ledger EvidenceFromJson(const Json& json) {
  Ledger ledger;
  const auto restore = [&](const Item& item, uint64_t checks, const std::string& skipped) {
    // A target already has the checks of its builds.
    ledger.Check(item, checks - std::min(checks, ledger.ChecksOf(item)));
    if (!skipped.empty()) ledger.Skip(item, skipped);
  };
  for (const Json& build : JsonMember(json, "builds")) {
    const Item item = BuildItem(JsonText(build, "target"), JsonText(build, "compiler"));
    restore(item, JsonNumber(build, "checks"), JsonText(build, "skipped"));
    if (JsonFlag(build, "named")) ledger.Require(item);
  }
  for (const TopicRow& row : kTopicRows) {
    const Json& counts = JsonMember(json, row.key);
    for (const auto& entry : counts.items()) {
      restore({row.topic, entry.key()}, JsonNumber(counts, entry.key()),
              JsonText(JsonMember(JsonMember(json, "skipped"), row.key), entry.key()));
    }
  }
  // A gap that follows from the entries is not stored as a sentence, so that it goes away once
  // another run checks that item.
  const Words derived = ledger.Gaps();
  for (const std::string& gap : JsonWords(json, "gaps")) {
    if (!HasWord(derived, gap)) ledger.AddGap(gap);
  }
  if (const Json& code = JsonMember(json, "coverage"); code.is_object()) {
    ledger.coverage = {JsonNumber(code, "lines"), JsonNumber(code, "lines_run"),
                       JsonNumber(code, "functions"), JsonNumber(code, "functions_run")};
  }
  ledger.policy = JsonText(json, "policy");
  const Json& waivers = JsonMember(json, "waivers");
  for (const auto& entry : waivers.items())
    ledger.waivers[entry.key()] = JsonNumber(waivers, entry.key());
  return ledger;
}

}  // namespace ctxfuzz
