// What headless Chromium makes of a page, at a phone's width and with every section unfolded.
#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace ctxfuzz {

using PageFacts = std::map<std::string, Words>;

bool HasChromium();

// For each key of `wanted`, a CSS selector, the texts of the elements that match it. Under "faults"
// is what is wrong with the page, such as "scrolls sideways". tests/data/inspect.html has the list.
PageFacts InspectPage(const std::string& html, const PageFacts& wanted);

}  // namespace ctxfuzz
