// JSON and CSV.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "bench/compilers/formats.h"

namespace ctxfuzz::bench {
namespace {

constexpr uint64_t kFormat = 1;

Json BenchmarkOf(const Entry& entry, const Score& score) {
  const std::string name = Join({score.scenario, entry.target, entry.compiler}, "/");
  Json json = {{"name", name},
               {"run_name", name},
               {"run_type", "iteration"},
               {"repetitions", 1},
               {"repetition_index", 0},
               {"threads", 1},
               {"iterations", 1},
               {"scenario", score.scenario},
               {"target", entry.target},
               {"compiler", entry.compiler}};
  if (!score.problem.empty()) {
    json["error_occurred"] = true;
    json["error_message"] = score.problem;
    return json;
  }
  json["real_time"] = json["cpu_time"] = *score.Figure("instructions");
  json["time_unit"] = "ns";
  for (const auto& [key, value] : score.figures) json[key] = value;
  json["functions"] = score.by_function;
  return json;
}

// A spreadsheet would run a cell that starts as a formula does.
std::string CsvText(const std::string& text) {
  const bool formula = text.find_first_of("=+-@") == 0;
  if (!formula && text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return fmt::format("\"{}{}\"", formula ? "'" : "", ReplaceAll(text, "\"", "\"\""));
}

template <typename Number>
std::map<std::string, Number> Numbers(const Json& object) {
  std::map<std::string, Number> numbers;
  if (!object.is_object()) return numbers;
  for (const auto& [key, value] : object.items()) {
    if (value.is_number() && value >= 0) numbers[key] = value.template get<Number>();
  }
  return numbers;
}

}  // namespace

Json ResultsToJson(const Results& results) {
  Json json = {{"context",
                {{"executable", "ctxfuzz"},
                 {"ctxfuzz_format", kFormat},
                 {"subject", results.kernel},
                 {"note", "times are counts of instructions, and cycles are estimates"}}},
               {"benchmarks", Json::array()}};
  for (const Entry& entry : results.entries) {
    for (const Score& score : entry.scores) json["benchmarks"].push_back(BenchmarkOf(entry, score));
    json["function_bytes"][entry.target][entry.compiler] = entry.function_bytes;
  }
  return json;
}

Result<std::vector<Entry>> EntriesFromJson(const Json& json) {
  const uint64_t format = JsonNumber(JsonMember(json, "context"), "ctxfuzz_format");
  const Json& benchmarks = JsonMember(json, "benchmarks");
  if (format == 0 || !benchmarks.is_array() || benchmarks.empty()) {
    return Fail("it is not the bench.json of a run of `ctxfuzz bench`");
  }
  if (format != kFormat)
    return Fail("it has format {}, and this ctxfuzz reads {}", format, kFormat);
  std::vector<Entry> entries;
  for (const Json& benchmark : benchmarks) {
    const std::string target = JsonText(benchmark, "target");
    const std::string compiler = JsonText(benchmark, "compiler");
    if (entries.empty() || entries.back().target != target || entries.back().compiler != compiler) {
      const Json& bytes =
          JsonMember(JsonMember(JsonMember(json, "function_bytes"), target), compiler);
      entries.push_back(
          {.target = target, .compiler = compiler, .function_bytes = Numbers<uint32_t>(bytes)});
    }
    Score score = {.scenario = JsonText(benchmark, "scenario"),
                   .by_function = Numbers<double>(JsonMember(benchmark, "functions")),
                   .problem = JsonText(benchmark, "error_message")};
    for (const auto& [key, value] : Numbers<double>(benchmark)) {
      if (std::ranges::count(kMetrics, key, &Metric::key) != 0) score.figures[key] = value;
    }
    entries.back().scores.push_back(std::move(score));
  }
  return entries;
}

std::string FormatCsv(const Results& results) {
  std::string text = "target,compiler,scenario";
  for (const Metric& metric : kMetrics) text += fmt::format(",{}", metric.key);
  text += ",problem\n";
  for (const Entry& entry : results.entries) {
    for (const Score& score : entry.scores) {
      Words cells = {entry.target, CsvText(entry.compiler), score.scenario};
      for (const Metric& metric : kMetrics) {
        const std::optional<double> figure = score.Figure(metric.key);
        cells.push_back(figure ? fmt::format("{:.8g}", *figure) : "");
      }
      cells.push_back(CsvText(score.problem));
      text += Join(cells, ",") + "\n";
    }
  }
  return text;
}

}  // namespace ctxfuzz::bench
