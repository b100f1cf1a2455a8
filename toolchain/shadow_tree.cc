#include "toolchain/shadow_tree.h"

#include <set>

#include "toolchain/inputs.h"

namespace ctxfuzz {
namespace {

// A macro whose value is "board.h" may be what an #include names.
Words HeadersInMacro(std::string_view value) {
  return ScanForHeaders(fmt::format("#include {}", value)).names;
}

Words HeadersNamedIn(std::string_view text) {
  Words names = ScanForHeaders(text).names;
  for (const PreprocessorLine& line : PreprocessorLines(text)) {
    if (line.directive == "define") Append(names, HeadersInMacro(line.rest));
  }
  return names;
}

std::string LineDirective(const Path& file) {
  const std::string name = ReplaceAll(Absolute(file).string(), "\\", "\\\\");
  return fmt::format("#line 1 \"{}\"\n", ReplaceAll(name, "\"", "\\\""));
}

}  // namespace

Result<ShadowTree> ShadowTree::Create(const Path& source, const Words& command,
                                      const Path& directory, const Path& library,
                                      const MacroSettings& settings) {
  ASSIGN_OR_RETURN(TempDir scratch, TempDir::Create());
  ShadowTree tree(std::move(scratch));
  SearchPath search = SearchPathOf(command, {}, directory);
  std::erase_if(search.folders, [&](const Path& folder) { return IsWithin(folder, library); });
  for (std::string& folder : search.folders) folder = Absolute(folder);

  Words files;
  std::set<Path> seen;
  const auto add = [&](const Path& file) -> Status {
    std::error_code error;
    // Enough of ".." would lead out of the tree.
    if (!std::filesystem::is_regular_file(file, error) ||
        !IsWithin(Absolute(tree.CopyOf(file)), tree.folder_.path())) {
      return Ok();
    }
    if (seen.insert(Absolute(file)).second) files.push_back(file);
    // "a/../b.h" needs the folder a.
    return MakeDirectories(tree.CopyOf(file).parent_path());
  };
  const auto look_up = [&](const Words& names, const Path& beside) -> Status {
    for (const std::string& name : names) {
      RETURN_IF_ERROR(add(beside / name));
      for (const std::string& folder : search.folders) RETURN_IF_ERROR(add(Path(folder) / name));
    }
    return Ok();
  };
  RETURN_IF_ERROR(add(source));
  Words names = search.forced_headers;
  for (const std::string& word : command)
    Append(names, HeadersInMacro(word.substr(word.find('=') + 1)));
  RETURN_IF_ERROR(look_up(names, source.parent_path()));
  // The list grows as it is read.
  for (size_t i = 0; i < files.size(); ++i) {
    const Path file = files[i];
    ASSIGN_OR_RETURN(const std::string original, ReadFile(file));
    const std::string text = WithMacroSettings(original, settings);
    RETURN_IF_ERROR(WriteFile(tree.CopyOf(file), LineDirective(file) + text));
    RETURN_IF_ERROR(look_up(HeadersNamedIn(text), file.parent_path()));
  }
  Words folders = search.folders;
  folders.push_back(source.parent_path());
  for (const std::string& file : AssemblerInputs(folders, files)) {
    ASSIGN_OR_RETURN(const std::string content, ReadFile(file));
    RETURN_IF_ERROR(WriteFile(tree.CopyOf(file), content));
  }

  tree.command_ = MapPathFlags(command, directory, [&](const Path& path) {
    return IsWithin(path, library) ? path : tree.CopyOf(path);
  });
  // For a header whose name is put together by macros, and so has no copy.
  for (const std::string& folder : search.folders) Append(tree.command_, {"-idirafter", folder});
  tree.command_.push_back(fmt::format("-fdebug-prefix-map={}=/", tree.CopyOf("/").string()));
  return tree;
}

Path ShadowTree::CopyOf(const Path& original) const {
  return folder_.path() / original.relative_path();
}

std::string ShadowTree::Restore(std::string_view text) const {
  return ReplaceAll(text, CopyOf("/").string(), "/");
}

}  // namespace ctxfuzz
