#include "fuzz/kernel/sensitivity/mutants.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

constexpr size_t kIdDigits = 6;

bool IsBlank(char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; }

// Code that is inlined from a header, as masking often is, belongs to the line that calls it.
std::optional<SourceFrame> PlaceInKernel(const Image& image, uint32_t address,
                                         const WholeKernel& whole) {
  const std::vector<SourceFrame>& frames = image.FramesAt(address);
  for (size_t i = frames.size(); i-- > 0;) {
    const std::set<Path>& files = i == 0 ? whole.files : whole.sources;
    if (files.contains(Absolute(frames[i].line.file))) return frames[i];
  }
  return std::nullopt;
}

// The first branch of "configASSERT(a && b)" leads only to the second, so only the text tells. The
// branches of a switch are the compiler's own search for the case.
bool IsAssertionOrSwitch(const Mutant& mutant) {
  const size_t bracket = mutant.text.find('(');
  const std::string name = Lowercase(Trim(mutant.text.substr(0, bracket)));
  if (bracket == std::string::npos || std::ranges::any_of(name, IsBlank)) return false;
  const MutationKind kind = mutant.mutation.kind;
  return Contains(name, "assert") ||
         (name == "switch" && (kind == MutationKind::kCondition || kind == MutationKind::kBound));
}

std::string IdOf(const Mutant& mutant) {
  std::string text = mutant.text;
  std::erase_if(text, IsBlank);
  std::string id = fmt::format("{}:{}:{}:{}", mutant.file.filename().string(), mutant.function,
                               NameOf(mutant.mutation.kind), HexHash(text, kIdDigits));
  std::ranges::replace_if(
      id, [](char c) { return IsBlank(c) || c == '#'; }, '_');
  return id;
}

using MutantsByName = std::map<std::pair<Path, std::string>, Mutant>;

Result<MutantsByName> MutantsOf(const KernelBuild& build, const WholeKernel& whole) {
  MutantsByName mutants;
  std::map<Path, Words> texts;
  std::map<std::pair<uint32_t, std::string>, int> repeats;
  for (const Mutation& mutation : FindMutations(*build.target, *build.image)) {
    const std::optional<SourceFrame> frame =
        PlaceInKernel(*build.image, mutation.patches[0].address, whole);
    if (!frame) continue;
    Mutant mutant = {.file = Absolute(frame->line.file),
                     .line = frame->line.line,
                     .function = frame->function,
                     .mutation = mutation};
    if (!texts.contains(mutant.file)) {
      ASSIGN_OR_RETURN(const std::string text, ReadFile(mutant.file));
      texts[mutant.file] = SplitLines(NormalizeLineEnds(StripBom(text)));
    }
    if (const Words& lines = texts[mutant.file];
        0 < mutant.line && mutant.line <= std::ssize(lines))
      mutant.text = Trim(lines[mutant.line - 1]);
    if (IsAssertionOrSwitch(mutant)) continue;
    mutant.id = IdOf(mutant);
    if (const int repeat = ++repeats[{mutation.function, mutant.id}]; repeat > 1)
      mutant.id += fmt::format(":{}", repeat);
    const auto [known, fresh] = mutants.try_emplace({mutant.file, mutant.id}, mutant);
    std::vector<CodePatch>& patches = known->second.mutation.patches;
    if (!fresh) patches.insert(patches.end(), mutation.patches.begin(), mutation.patches.end());
  }
  return mutants;
}

}  // namespace

Result<std::vector<Mutant>> FindMutants(const KernelBuild& build, const WholeKernel& whole) {
  ASSIGN_OR_RETURN(const MutantsByName linked, MutantsOf(build, whole));
  ASSIGN_OR_RETURN(const MutantsByName compiled, MutantsOf(whole.build, whole));
  std::vector<Mutant> mutants;
  std::set<std::pair<Path, std::string>> functions;
  for (const auto& [name, mutant] : linked) {
    mutants.push_back(mutant);
    functions.emplace(mutant.file, mutant.function);
  }
  for (const auto& [name, mutant] : compiled) {
    if (functions.contains({mutant.file, mutant.function})) continue;
    mutants.push_back(mutant);
    mutants.back().linked = false;
  }
  std::ranges::sort(mutants, {}, [](const Mutant& mutant) {
    return std::tie(mutant.file, mutant.line, mutant.id);
  });
  return mutants;
}

std::vector<Mutant> SampleMutants(const std::vector<Mutant>& all, size_t count, uint64_t seed) {
  // A rank by the name alone keeps most of the sample when the source changes.
  std::vector<uint64_t> ranks;
  std::map<std::pair<MutationKind, Path>, std::vector<size_t>> groups;
  for (const Mutant& mutant : all) {
    groups[{mutant.mutation.kind, mutant.file}].push_back(ranks.size());
    ranks.push_back(Hash(fmt::format("{} {}", seed, mutant.id)));
  }
  for (auto& [group, places] : groups)
    std::ranges::sort(places, {}, [&](size_t i) { return ranks[i]; });
  std::map<MutationKind, size_t> of_kind;
  std::map<Path, size_t> of_file;
  std::set<size_t> chosen;
  while (chosen.size() < count && !groups.empty()) {
    const auto next = std::ranges::min_element(groups, {}, [&](const auto& group) {
      return std::tuple(of_kind[group.first.first], of_file[group.first.second],
                        ranks[group.second.back()]);
    });
    ++of_kind[next->first.first];
    ++of_file[next->first.second];
    chosen.insert(next->second.back());
    next->second.pop_back();
    if (next->second.empty()) groups.erase(next);
  }
  std::vector<Mutant> sample;
  for (const size_t i : chosen) sample.push_back(all[i]);
  return sample;
}

Result<std::set<std::string>> ParseMutantIds(std::string_view text, const std::string& name) {
  std::set<std::string> ids;
  int number = 0;
  for (const std::string& line : SplitLines(NormalizeLineEnds(StripBom(text)))) {
    ++number;
    const std::string_view content = Trim(line);
    const std::string id(content.substr(0, content.find_first_of(" \t#")));
    if (id.empty()) continue;
    if (std::ranges::none_of(kMutationKindNames, [&](std::string_view kind) {
          return Contains(id, fmt::format(":{}:", kind));
        })) {
      return Fail(
          "{}:{}: '{}' is no mutant's id. Start each line with one that --sensitivity printed, "
          "such as queue.c:send:store:3fa1c2, or with #",
          name, number, id);
    }
    ids.insert(id);
  }
  return ids;
}

}  // namespace ctxfuzz
