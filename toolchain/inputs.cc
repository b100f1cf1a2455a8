#include "toolchain/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/hash.h"

namespace ctxfuzz {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
const Words kFolderOptions = {"-I", "-isystem", "-iquote", "-idirafter"};
const Words kHeaderOptions = {"-include", "-imacros"};
const Words kAssemblerDirectives = {".include", ".incbin"};
const Words kUnboundedWords = {"__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed", "#embed"};
// After these, __has_include is only named, and looks for nothing.
const Words kMacroTests = {"defined", "ifdef", "ifndef", "define", "undef"};

std::string_view WithoutLeading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view WithoutTrailing(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

// The name in the "name" or <name> that `text` starts with, or an empty one.
std::string LiteralName(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return "";
  const size_t end = text.find_first_of(text[0] == '<' ? ">\n" : "\"\n", 1);
  return end == kNowhere ? "" : std::string(text.substr(1, end - 1));
}

// Most headers are read by every unit. `hash` is that of `text`.
const HeaderNames& ScanOnce(const std::string& hash, std::string_view text) {
  static std::mutex mutex;
  static std::map<std::string, HeaderNames> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(hash)) known[hash] = ScanForHeaders(text);
  return known[hash];
}

}  // namespace

Words PathTails(const std::string& path) {
  Words tails;
  for (size_t at = path.find('/'); at != kNowhere; at = path.find('/', at + 1)) {
    tails.push_back(path.substr(at + 1));
  }
  return tails;
}

SearchPath SearchPathOf(const Words& command, const Words& implicit, const Path& directory) {
  SearchPath search;
  for (const std::string& folder : implicit) search.folders.push_back(directory / folder);
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    const auto take = [&](const Words& options) -> std::optional<std::string> {
      for (const std::string& option : options) {
        if (word == option && i + 1 < command.size()) return command[++i];
        if (word.starts_with(option)) return word.substr(option.size());
      }
      return std::nullopt;
    };
    std::error_code error;
    if (const auto folder = take(kFolderOptions)) {
      search.folders.push_back(directory / *folder);
    } else if (const auto header = take(kHeaderOptions)) {
      search.forced_headers.push_back(*header);
      if (!header->starts_with('/')) search.folders.push_back(directory);
    } else if (const Path file = directory / word.substr(word.find_last_of("=@,") + 1);
               i != 0 && !word.starts_with("-D") && std::filesystem::is_regular_file(file, error)) {
      search.option_files.push_back(file);
    }
  }
  return search;
}

Words MapPathFlags(const Words& flags, const Path& directory, const PathMap& map) {
  Words result;
  for (size_t i = 0; i < flags.size(); ++i) {
    std::string option;
    for (const char* name : {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"}) {
      if (flags[i].starts_with(name)) option = name;
    }
    if (option.empty() || (flags[i] == option && i + 1 == flags.size())) {
      result.push_back(flags[i]);
      continue;
    }
    const std::string value = flags[i] == option ? flags[++i] : flags[i].substr(option.size());
    const Path path = Absolute(value, directory);
    // A relative -include may be found through the search path instead.
    Append(result, {option, Exists(path) || value.starts_with('/') ? map(path).string() : value});
  }
  return result;
}

HeaderNames ScanForHeaders(std::string_view text) {
  const std::string spliced = ReplaceAll(ReplaceAll(text, "\\\r\n", ""), "\\\n", "");
  const std::string_view all = spliced;
  const auto mentions = [](std::string_view haystack, const Words& words) {
    return std::ranges::any_of(words, [&](const auto& word) { return Contains(haystack, word); });
  };
  // Assemblers take directives in any letter case.
  HeaderNames found = {.unbounded = mentions(all, kUnboundedWords) ||
                                    mentions(Lowercase(all), kAssemblerDirectives)};
  for (size_t at = all.find("include"); at != kNowhere; at = all.find("include", at + 1)) {
    std::string_view before = all.substr(0, at);
    std::string_view after = all.substr(at + std::size("include") - 1);
    if (after.starts_with("_next")) after.remove_prefix(std::size("_next") - 1);
    const std::string name = LiteralName(WithoutLeading(after, " \t("));
    if (!name.empty()) {
      found.names.push_back(name);
    } else if (before.ends_with("__has_")) {
      before = WithoutTrailing(before.substr(0, at - std::size("__has_") + 1), " \t(");
      found.unbounded |= std::ranges::none_of(
          kMacroTests, [&](const std::string& test) { return before.ends_with(test); });
    } else {
      found.computed |= WithoutTrailing(before, " \t").ends_with('#');
    }
  }
  return found;
}

std::optional<std::string> HashInputs(const SearchPath& search, const Words& files) {
  std::set<std::string> folders(search.folders.begin(), search.folders.end());
  std::set<std::string> names(search.forced_headers.begin(), search.forced_headers.end());
  std::string state;
  bool computed = false;
  for (const std::string& file : files) {
    const Result<std::string> content = ReadFile(file);
    if (!content.ok()) return std::nullopt;
    const std::string hash = HexHash(*content);
    const HeaderNames& found = ScanOnce(hash, *content);
    if (found.unbounded) return std::nullopt;
    state += file + hash;
    computed |= found.computed;
    folders.insert(Path(file).parent_path());
    names.insert(found.names.begin(), found.names.end());
    names.insert(Path(file).filename());
  }
  for (const std::string& file : files) {
    for (const std::string& tail : computed ? PathTails(file) : Words()) names.insert(tail);
  }
  for (const std::string& file : search.option_files) {
    const Result<std::string> content = ReadFile(file);
    if (!content.ok()) return std::nullopt;
    state += file + HexHash(*content);
  }
  const auto exists = [](const std::string& path) { return access(path.c_str(), F_OK) == 0; };
  for (const std::string& folder : folders) {
    if (!exists(folder)) continue;
    for (const std::string& name : names) {
      const std::string path = name.starts_with('/') ? name : fmt::format("{}/{}", folder, name);
      if (!exists(path)) continue;
      // GCC would read this precompiled header instead, and list neither.
      if (exists(path + ".gch")) return std::nullopt;
      state += path + '\n';
    }
  }
  return HexHash(state);
}

Words AssemblerInputs(const Words& folders, const Words& files) {
  Words all = files;
  for (size_t i = 0; i < all.size(); ++i) {
    const Result<std::string> content = ReadFile(all[i]);
    if (!content.ok()) continue;
    const std::string lower = Lowercase(*content);
    for (const std::string& directive : kAssemblerDirectives) {
      for (size_t at = lower.find(directive); at != kNowhere; at = lower.find(directive, at + 1)) {
        // In inline assembly the quotes are escaped.
        const std::string_view rest = std::string_view{*content}.substr(at + directive.size());
        const std::string name(WithoutTrailing(LiteralName(WithoutLeading(rest, " \t\\")), "\\"));
        const auto folder = std::ranges::find_if(
            folders, [&](const std::string& base) { return Exists(Absolute(name, base)); });
        if (name.empty() || folder == folders.end()) continue;
        if (const std::string path = Absolute(name, *folder); !HasWord(all, path)) {
          all.push_back(path);
        }
      }
    }
  }
  return {all.begin() + std::ssize(files), all.end()};
}

}  // namespace ctxfuzz
