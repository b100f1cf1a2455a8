#include "reports/comparison.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ctxfuzz {
namespace {

constexpr uint64_t kComparisonFormat = 1;
constexpr size_t kMaxExcerptLines = 200;

Json ExcerptsToJson(const std::vector<Excerpt>& excerpts) {
  Json json = Json::array();
  for (const Excerpt& excerpt : excerpts) {
    json.push_back({{"name", excerpt.name},
                    {"lines", excerpt.lines},
                    {"first", excerpt.first},
                    {"total", excerpt.total},
                    {"marked", excerpt.marked},
                    {"differing", excerpt.differing}});
  }
  return json;
}

std::vector<Excerpt> ExcerptsFromJson(const Json& json) {
  std::vector<Excerpt> excerpts;
  for (const Json& excerpt : json) {
    excerpts.push_back({JsonText(excerpt, "name"), JsonWords(excerpt, "lines"),
                        JsonNumber(excerpt, "first"), JsonNumber(excerpt, "total"),
                        JsonNumber(excerpt, "marked")});
    for (const Json& number : JsonMember(excerpt, "differing")) {
      if (number.is_number_unsigned()) excerpts.back().differing.push_back(number.get<size_t>());
    }
  }
  return excerpts;
}

}  // namespace

Excerpt MakeExcerpt(std::string name, const Words& lines, size_t marked) {
  const size_t count = std::min(lines.size(), kMaxExcerptLines);
  const size_t skipped =
      marked <= count ? 0 : std::min(marked - kMaxExcerptLines / 2, lines.size() - count);
  const auto first = lines.begin() + static_cast<ptrdiff_t>(skipped);
  return {std::move(name), Words(first, first + static_cast<ptrdiff_t>(count)), skipped + 1,
          lines.size(), marked};
}

Json ComparisonToJson(const BuildComparison& comparison) {
  return {{"format", kComparisonFormat},
          {"reduced", comparison.reduced},
          {"sources", ExcerptsToJson(comparison.sources)},
          {"expected", comparison.expected},
          {"actual", comparison.actual},
          {"right", comparison.right},
          {"instruction", comparison.instruction},
          {"role", comparison.role},
          {"listings", ExcerptsToJson(comparison.listings)}};
}

std::optional<BuildComparison> ComparisonFromJson(const Json& json) {
  if (JsonNumber(json, "format") != kComparisonFormat) return std::nullopt;
  return BuildComparison{
      JsonFlag(json, "reduced"),  ExcerptsFromJson(JsonMember(json, "sources")),
      JsonText(json, "expected"), JsonText(json, "actual"),
      JsonWords(json, "right"),   JsonText(json, "instruction"),
      JsonText(json, "role"),     ExcerptsFromJson(JsonMember(json, "listings"))};
}

}  // namespace ctxfuzz
