#include "fuzz/compiler/generators/csmith_quick_build.h"

#include "base/resources.h"

namespace ctxfuzz::programs {

Result<Program> ForQuickBuild(const Program& program, const Path& headers) {
  ASSIGN_OR_RETURN(const std::string source, ReadFile(program.recipe.units[0].source));
  ASSIGN_OR_RETURN(const std::string safe_math, ReadFile(headers / "safe_math.h"));
  ASSIGN_OR_RETURN(Program quick, WithFiles(program, {{"program.c", source}}));
  RETURN_IF_ERROR(WriteFile(
      quick.folder->path() / "csmith.h",
      std::string(*FindResource("guest/programs/checksum.h")) + UsedSafeMath(safe_math, source)));
  Append(quick.recipe.flags, {"-g0", "-w"});
  quick.recipe.link_flags.emplace_back("-Wl,--strip-debug");
  quick.volatile_names = DeclaredVolatiles(source);
  return quick;
}

std::string UsedSafeMath(std::string_view safe_math, std::string_view source) {
  constexpr std::string_view kName = "FUNC_NAME(";
  std::string kept;
  for (size_t start = 0; (start = safe_math.find("\nSTATIC ")) != std::string_view::npos;) {
    const size_t end = safe_math.find("\n}", start);
    const size_t name = safe_math.find(kName, start);
    if (end == std::string_view::npos || name > end) break;
    const std::string_view rest = safe_math.substr(name + kName.size());
    const bool used = Contains(source, fmt::format("safe_{}(", rest.substr(0, rest.find(')'))));
    kept += safe_math.substr(0, used ? end + 2 : start);
    safe_math.remove_prefix(end + 2);
  }
  return kept.append(safe_math);
}

Words DeclaredVolatiles(std::string_view source) {
  Words names;
  for (const std::string& line : SplitLines(source)) {
    const std::string head = line.substr(0, line.find(" = "));
    if (!head.starts_with("static ") || head.find_first_of("[(") != std::string::npos) continue;
    const size_t star = head.rfind('*');
    const bool pointer = star != std::string::npos;
    if (!Contains(head.substr(pointer ? star : 0), "volatile ")) continue;
    if (!pointer && Contains(head, "struct ")) continue;
    names.push_back(head.substr(head.find_last_of(" *") + 1));
  }
  return names;
}

}  // namespace ctxfuzz::programs
