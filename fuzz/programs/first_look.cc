#include "fuzz/programs/first_look.h"

#include <algorithm>

#include "base/resources.h"
#include "guest/runtime/layout.h"

namespace ctxfuzz::programs {

Result<Program> Lighten(const Program& program, const Path& headers) {
  ASSIGN_OR_RETURN(const std::string source, ReadFile(program.recipe.units[0].source));
  ASSIGN_OR_RETURN(const std::string safe_math, ReadFile(headers / "safe_math.h"));
  ASSIGN_OR_RETURN(Program lightened, WithFiles(program, {{"program.c", source}}));
  RETURN_IF_ERROR(WriteFile(
      lightened.folder->path() / "csmith.h",
      std::string(*FindResource("guest/programs/checksum.h")) + UsedSafeMath(safe_math, source)));
  Append(lightened.recipe.flags, {"-g0", "-w"});
  lightened.recipe.link_flags.emplace_back("-Wl,--strip-debug");
  lightened.lightened = true;
  return lightened;
}

Result<Trial> Glance(const Program& lightened, const Config& config) {
  ASSIGN_OR_RETURN(Trial trial, BuildAndLoad(lightened, config));
  if (!trial.ran()) return trial;
  ASSIGN_OR_RETURN(trial.run, RunAgain(lightened, trial, {}));
  return trial;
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

std::vector<VolatileScalar> DeclaredVolatiles(std::string_view source, const Image& image) {
  std::vector<VolatileScalar> scalars;
  for (const std::string& line : SplitLines(source)) {
    const std::string head = line.substr(0, line.find(" = "));
    if (!head.starts_with("static ") || head.find_first_of("[(") != std::string::npos) continue;
    const size_t star = head.rfind('*');
    const bool pointer = star != std::string::npos;
    if (!Contains(head.substr(pointer ? star : 0), "volatile ")) continue;
    if (!pointer && Contains(head, "struct ")) continue;
    const Symbol* symbol = image.Find(head.substr(head.find_last_of(" *") + 1));
    if (symbol != nullptr && symbol->address - CF_RAM_BASE < CF_RAM_SIZE) {
      scalars.push_back({symbol->name, symbol->address, symbol->size});
    }
  }
  std::ranges::sort(scalars, {}, &VolatileScalar::address);
  return scalars;
}

}  // namespace ctxfuzz::programs
