#include "fuzz/firmware/compile_commands.h"

#include <nlohmann/json.hpp>
#include <set>

#include "reports/json.h"
#include "toolchain/screen.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMostEntries = 20'000;
constexpr int kDeepestResponseFile = 8;

const Words kLaunchers = {"ccache", "sccache", "distcc", "env"};
const Words kSuffixes = {".c", ".s", ".sx", ".asm"};
const Words kPathOptions = {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"};
const Words kMacroOptions = {"-D", "-U"};
const Words kIgnoredWithValue = {"-o",     "-MF",     "-MT",       "-MQ",     "-MJ",    "-x",
                                 "-specs", "-target", "--sysroot", "-Xclang", "--specs"};

bool StartsWithAny(const std::string& flag, std::initializer_list<std::string_view> prefixes) {
  return !LastFlag({flag}, prefixes).empty();
}

bool IsIgnored(const std::string& flag) {
  if (flag.starts_with("-Wa,-m")) return false;
  return HasWord({"-c", "-w", "-pipe", "-mthumb", "-mthumb-interwork", "-mlittle-endian", "--"},
                 flag) ||
         StartsWithAny(flag, {"-W",
                              "-M",
                              "-g",
                              "-o",
                              "-x",
                              "-pedantic",
                              "-specs=",
                              "--specs=",
                              "--sysroot=",
                              "--target=",
                              "-fstack-usage",
                              "-fcallgraph-info",
                              "-fdiagnostics-",
                              "-fcolor-",
                              "-fdump-",
                              "-save-temps",
                              "-ffile-prefix-map",
                              "-fdebug-prefix-map",
                              "-fmacro-prefix-map",
                              "-nostdlib",
                              "-nostartfiles"});
}

Status ExpandResponseFiles(const Words& words, const Path& directory, int depth, Words& expanded) {
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      expanded.push_back(word);
      continue;
    }
    if (depth == kDeepestResponseFile) return Fail("response files nest too deeply at {}", word);
    ASSIGN_OR_RETURN(const std::string text, ReadFile(Absolute(word.substr(1), directory)));
    ASSIGN_OR_RETURN(const Words inner, SplitWords(StripBom(text)));
    RETURN_IF_ERROR(ExpandResponseFiles(inner, directory, depth + 1, expanded));
  }
  return Ok();
}

void SortFlags(const Words& words, size_t first, const Path& directory, FirmwareFile& file) {
  for (size_t i = first; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto leads = [&](const std::string& option) { return word.starts_with(option); };
    const auto value = [&](const std::string& option) {
      return word == option && i + 1 < words.size() ? words[++i] : word.substr(option.size());
    };
    if (const auto option = std::ranges::find_if(kPathOptions, leads);
        option != kPathOptions.end()) {
      const std::string name = value(*option);
      const Path path = Absolute(name, directory);
      // A forced header may be one to look for on the search path.
      const bool header = *option == "-include" || *option == "-imacros";
      Append(file.unit.flags, {*option, header && !Exists(path) ? name : path.string()});
    } else if (const auto macro = std::ranges::find_if(kMacroOptions, leads);
               macro != kMacroOptions.end()) {
      file.unit.flags.push_back(*macro + value(*macro));
    } else if (word == "--param") {
      file.unit.flags.push_back("--param=" + value(word));
    } else if (HasWord(kIgnoredWithValue, word)) {
      ++i;
    } else if (StartsWithAny(word, {"-mcpu=", "-march=", "-mfpu=", "-mfloat-abi=", "-O", "-flto",
                                    "-marm", "-mbig-endian"})) {
      file.build_flags.push_back(word);
    } else if (word.starts_with('-') && !IsIgnored(word)) {
      (ScreenFlags({word}).ok() ? file.unit.flags : file.refused_flags).push_back(word);
    }
  }
}

Result<FirmwareFile> ReadEntry(const Json& entry, const Path& folder) {
  const Path directory = Absolute(JsonText(entry, "directory"), folder);
  FirmwareFile file = {.unit = {.source = Absolute(JsonText(entry, "file"), directory)}};
  Words given = JsonWords(entry, "arguments");
  if (given.empty()) {
    ASSIGN_OR_RETURN(given, SplitWords(JsonText(entry, "command")));
  }
  Words words;
  RETURN_IF_ERROR(ExpandResponseFiles(given, directory, 0, words));
  size_t first = 0;
  while (first < words.size() && HasWord(kLaunchers, Path(words[first]).filename().string()))
    ++first;
  if (first == words.size()) return Fail("it has neither \"command\" nor \"arguments\"");
  file.compiler = Path(words[first]).filename();
  SortFlags(words, first + 1, directory, file);
  return file;
}

}  // namespace

Result<std::vector<FirmwareFile>> ParseCompileCommands(std::string_view text, const Path& folder) {
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  if (!json.is_array()) return Fail("it is not a list of compile commands");
  if (json.size() > kMostEntries) return Fail("it has more than {} entries", kMostEntries);
  std::vector<FirmwareFile> files;
  std::set<Path> seen;
  for (size_t i = 0; i < json.size(); ++i) {
    const std::string name = JsonText(json[i], "file");
    if (name.empty()) return Fail("entry {} has no \"file\"", i + 1);
    if (!HasWord(kSuffixes, Lowercase(Path(name).extension().string()))) continue;
    if (name.size() > 2 && name[1] == ':') {
      return Fail("it has Windows paths, such as {}. Generate it again on this machine", name);
    }
    const Result<FirmwareFile> file = ReadEntry(json[i], folder);
    if (!file.ok()) return Fail("the entry for {}: {}", name, file.error().message);
    if (seen.insert(file->unit.source).second) files.push_back(*file);
  }
  if (files.empty()) return Fail("it names no C or assembly file");
  return files;
}

Result<std::vector<FirmwareFile>> ReadCompileCommands(const Path& path) {
  std::error_code error;
  const Path file =
      std::filesystem::is_directory(path, error) ? path / "compile_commands.json" : path;
  const Result<std::string> text = ReadFile(file);
  if (!text.ok()) {
    return Fail(
        "{}. CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` for Make",
        text.error().message);
  }
  Result<std::vector<FirmwareFile>> files =
      ParseCompileCommands(*text, Absolute(file).parent_path());
  if (!files.ok()) return Fail("{}: {}", file.string(), files.error().message);
  return files;
}

}  // namespace ctxfuzz
