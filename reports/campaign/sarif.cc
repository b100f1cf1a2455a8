#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/campaign/formats.h"

namespace ctxfuzz {
namespace {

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
  location["artifactLocation"]["uri"] = PercentEncoded(file);
  location["region"]["startLine"] = std::max(line, 1);
  return {{"physicalLocation", location}};
}

Json ResultOf(const TrackedFinding& tracked) {
  const Finding& finding = tracked.finding;
  Json result = {
      {"ruleId", KindName(finding.kind)},
      {"level", finding.caveat.empty() ? "error" : "warning"},
      {"message", Message(FormatFinding(finding))},
      {"occurrenceCount", tracked.count},
      {"baselineState", tracked.standing == Standing::kStillThere ? "unchanged" : "new"}};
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
    if (tracked.standing == Standing::kFixed) continue;
    run["results"].push_back(ResultOf(tracked));
    if (!kinds.insert(tracked.finding.kind).second) continue;
    run["tool"]["driver"]["rules"].push_back({{"id", KindName(tracked.finding.kind)}});
  }
  Json invocation = {{"executionSuccessful", !summary.broken}};
  for (const std::string& problem : summary.problems) {
    invocation["toolExecutionNotifications"].push_back({{"message", Message(problem)}});
  }
  run["invocations"].push_back(invocation);
  return FormatJson({{"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace ctxfuzz
