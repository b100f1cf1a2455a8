// All that a compile depends on in the file system.
//
// A compiler lists the files that it read, but not those that it looked for in vain, and a file
// that appears in such a place changes the result. So each name that the files mention is looked up
// in each folder that could be searched. What cannot be bounded in this way is never cached.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace ctxfuzz {

// What a command line says about files. All paths are absolute.
struct SearchPath {
  Words folders;
  Words forced_headers;  // The names after -include and -imacros.
  Words option_files;    // Files that other options name, as in @flags or -specs=board.specs.
};

// Relative paths start from `directory`. `implicit` are the folders that the compiler adds.
SearchPath SearchPathOf(const Words& command, const Words& implicit, const Path& directory);

using PathMap = std::function<Path(const Path&)>;

// With each path flag as two words, the second absolute and then mapped.
Words MapPathFlags(const Words& flags, const Path& directory, const PathMap& map);

// The names by which an #include could reach "/a/b.h": "a/b.h" and "b.h".
Words PathTails(const std::string& path);

struct HeaderNames {
  Words names;            // After #include and __has_include, active or not.
  bool computed = false;  // Some #include takes its name from a macro.
  // The result depends on the clock, or on files that the compiler does not list.
  bool unbounded = false;
};

HeaderNames ScanForHeaders(std::string_view text);

// A hash that changes if compiling again could give another result. `files` are the source and
// what the compiler read for it. Empty if there is no such hash.
std::optional<std::string> HashInputs(const SearchPath& search, const Words& files);

// The files that `.include` and `.incbin` name in `files`, and in those in turn. -MD omits them.
Words AssemblerInputs(const Words& folders, const Words& files);

}  // namespace ctxfuzz
