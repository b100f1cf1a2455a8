// Copies of a source and of each header that it might include, with some macros set anew.
//
// -D loses against a #define in a header. A changed copy of that header alone is not enough either,
// since #include "..." looks beside the including file first. So the copies mirror the whole tree,
// in a temporary folder. Each starts with a #line, so messages and debug information name the
// original.
#pragma once

#include <string>

#include "base/files.h"
#include "toolchain/macros.h"

namespace ctxfuzz {

class ShadowTree {
 public:
  // `command` compiles `source`, which is absolute, in `directory`. Folders within `library`, the
  // C library's, are left where they are.
  static Result<ShadowTree> Create(const Path& source, const Words& command, const Path& directory,
                                   const Path& library, const MacroSettings& settings);

  // The command, made to read the copies.
  const Words& command() const { return command_; }
  Path CopyOf(const Path& original) const;
  // With the originals' paths in place of the copies'.
  std::string Restore(std::string_view text) const;

 private:
  explicit ShadowTree(TempDir folder) : folder_(std::move(folder)) {}

  TempDir folder_;
  Words command_;
};

}  // namespace ctxfuzz
