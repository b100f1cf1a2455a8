#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/campaign/night_ledger.h"
#include "reports/evidence.h"
#include "reports/formats/formats.h"

namespace ctxfuzz {
namespace {

constexpr char kSarifSchema[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

// SARIF reads [text](target) in a message as a link, and {0} as a placeholder.
Json Message(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return {{"text", escaped}};
}

// Code scanning drops a result that has no location, so the reproducer stands in for a source line.
Json Location(const Finding& finding) {
  const size_t colon = finding.source.rfind(':');
  int line = 0;
  if (colon != std::string::npos) {
    const std::string_view digits = std::string_view{finding.source}.substr(colon + 1);
    std::from_chars(digits.begin(), digits.end(), line);
  }
  const std::string file =
      line > 0 ? finding.source.substr(0, colon) : finding.path + "/finding.json";
  Json location;
  // A relative reference may not start with a slash.
  location["artifactLocation"]["uri"] =
      (file.starts_with('/') ? "file://" : "") + PercentEncoded(file);
  location["region"]["startLine"] = std::max(line, 1);
  return {{"physicalLocation", location}};
}

// Code scanning asks for all three texts.
Json RuleOf(FindingKind kind) {
  const Json description = Message(fmt::format("A finding of the kind '{}'", KindName(kind)));
  return {
      {"id", KindName(kind)},
      {"shortDescription", description},
      {"fullDescription", description},
      {"help", Message("The message ends with the `ctxfuzz replay` command that shows it again.")}};
}

Json ResultOf(const TrackedFinding& tracked) {
  const Finding& finding = tracked.finding;
  Json result = {
      {"ruleId", KindName(finding.kind)},
      {"level", finding.caveat.empty() ? "error" : "warning"},
      {"message", Message(FormatFinding(finding))},
      {"occurrenceCount", tracked.count},
      {"baselineState", tracked.status == FindingStatus::kStillThere ? "unchanged" : "new"}};
  result["locations"].push_back(Location(finding));
  result["partialFingerprints"]["signature/v1"] = finding.signature;
  result["suppressions"] = Json::array();
  if (!tracked.muted.empty()) {
    result["suppressions"].push_back({{"kind", "external"}, {"justification", tracked.muted}});
  }
  return result;
}

}  // namespace

std::string FormatSarif(const Summary& summary) {
  Json run;
  run["tool"]["driver"] = {{"name", "ctxfuzz"}, {"rules", Json::array()}};
  run["results"] = Json::array();
  std::set<FindingKind> kinds;
  for (const TrackedFinding& tracked : summary.findings) {
    if (tracked.status == FindingStatus::kFixed) continue;
    run["results"].push_back(ResultOf(tracked));
    if (!kinds.insert(tracked.finding.kind).second) continue;
    run["tool"]["driver"]["rules"].push_back(RuleOf(tracked.finding.kind));
  }
  // No results with a successful execution says that there is nothing to find.
  const Ledger ledger = summary.ledger();
  Json invocation = {{"executionSuccessful", ledger.Doubts().empty()}};
  const auto notify = [&](const char* level, const Words& messages) {
    for (const std::string& text : messages) {
      invocation["toolExecutionNotifications"].push_back(
          {{"level", level}, {"message", Message(text)}});
    }
  };
  notify("error", ledger.Doubts());
  notify("warning", summary.problems);
  notify("note", summary.notes);
  if (const std::string text = FormatDetails(DescribeNight(summary)); !text.empty())
    notify("note", {text});
  run["invocations"].push_back(invocation);
  run["properties"] = {{"verdict", VerdictName(summary.verdict())},
                       {"evidence", EvidenceToJson(ledger)}};
  return FormatJson(
      {{"$schema", kSarifSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace ctxfuzz
