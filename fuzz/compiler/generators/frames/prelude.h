// The file-scope declarations that the functions of one file have asked for, each once.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfuzz::programs::frames {

class Prelude {
 public:
  enum class Role : uint8_t {
    kType,    // Needed on both sides of a call.
    kOwn,     // Stays with the functions under test.
    kHelper,  // A caller or callee, which another compiler may build.
  };

  // Returns a name such as "s3", which takes the place of each @ in `text`.
  std::string Declare(Role role, std::string_view prefix, const std::string& text);
  // For a declaration that has its name already.
  void Add(Role role, const std::string& text) { Declare(role, "", text); }

  std::string Whole() const;
  // The two halves for separate compilation: with the helpers' prototypes, and their definitions.
  std::string WithoutHelpers() const;
  std::string Helpers() const;

 private:
  std::vector<std::pair<Role, std::string>> lines_;
  std::map<std::string, std::string> names_;
  std::map<std::string, int, std::less<>> serials_;
};

}  // namespace ctxfuzz::programs::frames
