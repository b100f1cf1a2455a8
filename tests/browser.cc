#include "tests/browser.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/process.h"
#include "tests/support.h"

namespace ctxfuzz {

bool HasChromium() { return static_cast<bool>(FindProgram("chromium")); }

PageFacts InspectPage(const std::string& html, const PageFacts& wanted) {
  const Scratch scratch;
  Words selectors;
  for (const auto& [selector, texts] : wanted) {
    if (selector != "faults") selectors.push_back(selector);
  }
  scratch.Write("page.html", html);
  scratch.Write("selectors.js", "const selectors = " + nlohmann::json(selectors).dump());
  const std::string inspector =
      scratch.Write("inspect.html", Must(ReadFile(SourcePath("tests/data/inspect.html"))));
  Words command = Must(SplitWords(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
      "--disable-background-networking --disable-component-update --allow-file-access-from-files"));
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  Append(command,
         {"--user-data-dir=" + (scratch.path() / "profile").string(), "--dump-dom", inspector});
  const std::string dom = Must(RunProcess(command, {.time_limit = Seconds(120)})).out;
  const size_t start = dom.find("{\"faults\"");
  if (start == std::string::npos) return {{"faults", {"the browser gave no facts: " + dom}}};
  return nlohmann::json::parse(dom.substr(start, dom.find("</pre>") - start)).get<PageFacts>();
}

}  // namespace ctxfuzz
