#include "fuzz/kernel/build/faults.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/resources.h"

namespace ctxfuzz {
namespace {

constexpr std::string_view kFolder = "corpus/faults/";
constexpr std::string_view kSuffix = ".fault";

Status SetField(Fault& fault, std::string_view key, const std::string& value) {
  if (key == "target") {
    fault.target = value;
  } else if (key == "cc") {
    fault.cc = value;
  } else if (key == "port" && value == "cooperative") {
    fault.preemptive = false;
  } else if (key == "port" && HasWord(kPreemptivePortNames, value)) {
    fault.preemptive = true;
    fault.hardware = static_cast<Hardware>(std::ranges::find(kPreemptivePortNames, value) -
                                           kPreemptivePortNames.begin());
  } else if (key == "kernel" && (value == "reference" || value == "wheel")) {
    fault.wheel = value == "wheel";
  } else if (key == "kernel" && (value == "smp" || value == "smp-one-priority")) {
    fault.smp = {fault.smp.value_or(SmpSettings()).cores, value != "smp"};
  } else if (key == "cores" && HasWord({"2", "3", "4"}, value)) {
    fault.smp = {std::stoi(value), fault.smp && fault.smp->one_priority};
  } else if (key == "depth" && (value == "shallow" || value == "deep")) {
    fault.deep = value == "deep";
  } else if (key == "needs" && value == "straight-line") {
    fault.straight_line = true;
  } else if (key == "needs" && value == "proof") {
    fault.needs_proof = true;
  } else if (key == "monitor") {
    fault.monitors.push_back(value);
  } else if (key == "kind") {
    for (const std::string& name : Split(value, ' ')) {
      const std::optional<FindingKind> kind = ParseKind(name);
      if (!kind) return Fail("'{}' is no kind of finding", name);
      fault.kinds.push_back(*kind);
    }
  } else {
    return Fail("'{}: {}' is not understood", key, value);
  }
  return Ok();
}

}  // namespace

std::string BareLine(std::string_view line) {
  const std::string_view code = Trim(line.substr(0, line.find("/*")));
  return ReplaceAll(code.empty() ? Trim(line) : code, " ", "");
}

Result<Fault> ParseFault(std::string_view name, std::string_view text) {
  Fault fault = {.name = std::string(name)};
  int number = 0;
  for (const std::string& line : SplitLines(NormalizeLineEnds(StripBom(text)))) {
    ++number;
    const size_t colon = line.find(": ");
    if (Trim(line).empty()) continue;
    if (line.starts_with("--- ")) {
      fault.hunks.push_back({std::string(Trim(line.substr(4)))});
    } else if (!fault.hunks.empty()) {
      if (!Contains("+- ", line.substr(0, 1))) {
        return Fail("{}:{}: a hunk's lines start with +, - or a space", name, number);
      }
      if (line[0] != '+') fault.hunks.back().before.push_back(line.substr(1));
      if (line[0] != '-') fault.hunks.back().after.push_back(line.substr(1));
    } else if (colon != std::string::npos && colon == line.find(' ') - 1) {
      const Status set = SetField(fault, Lowercase(line.substr(0, colon)),
                                  std::string(Trim(line.substr(colon + 2))));
      if (!set.ok()) return Fail("{}:{}: {}", name, number, set.error().message);
    } else {
      fault.description += (fault.description.empty() ? "" : " ") + std::string(Trim(line));
    }
  }
  if (fault.hunks.empty() || fault.kinds.empty()) {
    return Fail("{}: a fault needs a 'kind:' line and a hunk that starts with '--- FILE'", name);
  }
  for (const Hunk& hunk : fault.hunks) {
    if (hunk.file != "harness/asm.h" && (Contains(hunk.file, "wheel") != fault.wheel ||
                                         Contains(hunk.file, "smp") != fault.smp.has_value())) {
      return Fail("{}: {} is no file of the {} kernel. A 'kernel:' line says which is meant", name,
                  hunk.file,
                  fault.wheel ? "wheel"
                  : fault.smp ? "smp"
                              : "reference");
    }
  }
  fault.preemptive |= fault.wheel || fault.smp;
  return fault;
}

Result<std::vector<Fault>> AllFaults() {
  std::vector<Fault> faults;
  for (const Resource& resource : ListResources(kFolder)) {
    if (!resource.name.ends_with(kSuffix)) continue;
    ASSIGN_OR_RETURN(Fault fault,
                     ParseFault(Path(resource.name).stem().string(), resource.content));
    faults.push_back(std::move(fault));
  }
  return faults;
}

Result<Fault> FindFault(const std::string& name) {
  if (const auto text = FindResource(fmt::format("{}{}{}", kFolder, name, kSuffix))) {
    return ParseFault(name, *text);
  }
  if (!Exists(name)) return Fail("there is no fault '{}'. See ctxfuzz selftest --list", name);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(name));
  return ParseFault(Path(name).stem().string(), text);
}

Result<std::string> ApplyHunk(std::string_view text, const Hunk& hunk) {
  Words lines = SplitLines(text);
  std::erase_if(lines, [](const std::string& line) { return Trim(line).empty(); });
  const auto find = [&](Words::iterator from) {
    return std::search(from, lines.end(), hunk.before.begin(), hunk.before.end(),
                       [](const auto& a, const auto& b) { return BareLine(a) == BareLine(b); });
  };
  const auto match = find(lines.begin());
  if (match == lines.end() || hunk.before.empty() || find(match + 1) != lines.end()) {
    return Fail("a hunk matches {} in {}", match == lines.end() ? "nowhere" : "more than once",
                hunk.file);
  }
  lines.insert(lines.erase(match, match + std::ssize(hunk.before)), hunk.after.begin(),
               hunk.after.end());
  return Join(lines, "\n") + "\n";
}

Result<Path> PlantFault(const std::vector<Hunk>& hunks) {
  std::map<std::string, std::string> files;
  for (const char* folder :
       {"kernel/", "ports/", "wheel/", "smp/", "bindings/reference", "bindings/wheel",
        "bindings/smp", "harness/asm.h", "harness/ctxfuzz_gic.h"}) {
    for (const Resource& resource : ListResources(std::string("guest/") + folder)) {
      files[Path(resource.name).lexically_relative("guest")] = resource.content;
    }
  }
  for (const Hunk& hunk : hunks) {
    if (!files.contains(hunk.file)) return Fail("a fault cannot be planted in '{}'", hunk.file);
    ASSIGN_OR_RETURN(files[hunk.file], ApplyHunk(files[hunk.file], hunk));
  }
  std::string all;
  for (const auto& [name, text] : files) all += name + text;
  const Path root = CacheDirectory() / "faults" / HexHash(all, 16);
  for (const auto& [name, text] : files) {
    if (!Exists(root / name)) RETURN_IF_ERROR(WriteFile(root / name, text));
  }
  return root;
}

}  // namespace ctxfuzz
