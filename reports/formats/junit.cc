#include <pugixml.hpp>
#include <sstream>

#include "reports/campaign/night_ledger.h"
#include "reports/evidence.h"
#include "reports/formats/formats.h"

namespace ctxfuzz {
namespace {

// XML has no way to write control characters, U+FFFE or U+FFFF.
std::string XmlText(std::string_view text) {
  return ReplaceAll(ReplaceAll(Printable(text), "\xef\xbf\xbe", "\\ufffe"), "\xef\xbf\xbf",
                    "\\uffff");
}

void Set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = XmlText(value).c_str();
}

pugi::xml_node AddCase(pugi::xml_node suite, const char* group, std::string_view name,
                       double seconds = 0) {
  pugi::xml_node test = suite.append_child("testcase");
  Set(test, "classname", group);
  Set(test, "name", name);
  // The schemas of Ant and Surefire require it.
  Set(test, "time", fmt::format("{:.1f}", seconds));
  return test;
}

}  // namespace

std::string FormatJunit(const Summary& summary) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  for (const TrackedFinding& tracked : summary.findings) {
    pugi::xml_node test = AddCase(suite, "ctxfuzz.findings", tracked.finding.signature);
    if (tracked.open()) {
      pugi::xml_node failure = test.append_child("failure");
      Set(failure, "type", KindName(tracked.finding.kind));
      Set(failure, "message", tracked.Label() + ": " + tracked.finding.title);
      failure.text() = XmlText(FormatFinding(tracked.finding)).c_str();
    } else if (tracked.status != FindingStatus::kFixed) {
      Set(test.append_child("skipped"), "message", tracked.muted);
    }
  }
  for (const auto& [name, work] : summary.searches) {
    pugi::xml_node test = AddCase(suite, "ctxfuzz.searches", name, work.stats.cpu_seconds);
    if (!work.checked()) {
      Set(test.append_child("error"), "type", "inconclusive");
      Set(test.child("error"), "message", "nothing was checked");
    }
    test.append_child("system-out").text() = work.Describe().c_str();
  }
  // CI views take a suite with no failure and no error for a pass.
  if (const Words doubts = summary.ledger().Doubts(); !doubts.empty()) {
    pugi::xml_node error = AddCase(suite, "ctxfuzz.night", "evidence").append_child("error");
    Set(error, "type", "inconclusive");
    Set(error, "message", doubts[0]);
    error.text() = XmlText(Join(doubts, "\n")).c_str();
  }
  Set(suite, "name", "ctxfuzz");
  Set(suite, "time", fmt::format("{:.1f}", summary.night().work.stats.cpu_seconds));
  Set(suite, "timestamp", ReplaceAll(FormatTimestamp(summary.night().started), " ", "T"));
  const std::pair<const char*, const char*> counts[] = {{"tests", "testcase"},
                                                        {"failures", "testcase/failure"},
                                                        {"errors", "testcase/error"},
                                                        {"skipped", "testcase/skipped"}};
  for (const auto& [name, path] : counts) {
    Set(suite, name, std::to_string(suite.select_nodes(path).size()));
  }
  suite.append_child("system-out").text() = XmlText(FormatDetails(DescribeNight(summary))).c_str();
  Words messages = summary.problems;
  Append(messages, summary.notes);
  suite.append_child("system-err").text() = XmlText(Join(messages, "\n")).c_str();
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ctxfuzz
