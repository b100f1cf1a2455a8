#include "fuzz/compiler/run/comparison_builds.h"

#include <algorithm>

namespace ctxfuzz::programs {
namespace {

constexpr std::string_view kSemanticPrefixes[] = {"-D",
                                                  "-U",
                                                  "-I",
                                                  "-std=",
                                                  "-ansi",
                                                  "-marm",
                                                  "-mcpu=",
                                                  "-march=",
                                                  "-mfpu=",
                                                  "-mfloat-abi=",
                                                  "-mfp16-format=ieee",
                                                  "-mcmse",
                                                  "-ffixed-point",
                                                  "-fwrapv",
                                                  "-fno-strict-",
                                                  "-fsigned-char",
                                                  "-funsigned-char",
                                                  "-fshort-enums",
                                                  "-fno-short-enums",
                                                  "-fshort-wchar",
                                                  "-fpack-struct",
                                                  "-fcommon",
                                                  "-fgnu89-inline",
                                                  "-fms-extensions",
                                                  "-ffreestanding",
                                                  "-fno-builtin",
                                                  "-ffp-contract=off",
                                                  "-fno-delete-null-pointer-checks"};

bool IsSemantic(const std::string& flag) {
  return flag == "-mthumb" || std::ranges::any_of(kSemanticPrefixes, [&](std::string_view prefix) {
           return flag.starts_with(prefix);
         });
}

}  // namespace

Words SemanticFlags(const Words& flags) {
  Words semantic;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (HasWord({"-D", "-U", "-I", "-include", "-isystem"}, flags[i]) && i + 1 < flags.size()) {
      Append(semantic, {flags[i], flags[i + 1]});
      ++i;
    } else if (IsSemantic(flags[i])) {
      semantic.push_back(flags[i]);
    }
  }
  return semantic;
}

std::vector<Config> ComparisonBuilds(const Config& suspect, std::string_view level) {
  Words flags = {std::string(level)};
  Append(flags, SemanticFlags(suspect.flags));
  std::vector<Config> builds;
  for (const Family family : {Family::kGcc, Family::kClang}) {
    const auto compiler = std::ranges::find(InstalledCompilers(), family, &Compiler::family);
    if (compiler != InstalledCompilers().end()) builds.push_back(MakeConfig(*compiler, flags));
  }
  return builds;
}

}  // namespace ctxfuzz::programs
