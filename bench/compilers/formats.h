// Results as text for people and for other programs.
#pragma once

#include <string>

#include "base/text.h"
#include "bench/compilers/results.h"
#include "reports/json.h"

namespace ctxfuzz::bench {

// For each target and each of `metrics`, a table of figures and one of ratios to the baseline.
Words FormatTables(const Results& results, const Words& metrics);

// As Google Benchmark writes it, with "ctxfuzz_format": 1 in its context. An instruction stands for
// a nanosecond there, since its tools compare nothing but times.
Json ResultsToJson(const Results& results);
Result<std::vector<Entry>> EntriesFromJson(const Json& json);

// A row for each scenario of each build.
std::string FormatCsv(const Results& results);

// One page that needs no other file.
std::string FormatPage(const Results& results);

}  // namespace ctxfuzz::bench
