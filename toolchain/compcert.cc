#include "toolchain/compcert.h"

#include <cstdlib>

#include "base/process.h"

namespace ctxfuzz {
namespace {

constexpr std::string_view kHardFloatMark = "Tag_ABI_VFP_args, 1";

// Each is what CompCert does anyway, or asks for something that changes no result.
const Words kNeedless = {"-fshort-enums",
                         "-fno-short-enums",
                         "-fno-lto",
                         "-ffreestanding",
                         "-ffunction-sections",
                         "-fdata-sections",
                         "-fno-builtin",
                         "-fno-strict-aliasing",
                         "-fwrapv",
                         "-ffp-contract=off",
                         "-fno-delete-null-pointer-checks"};

bool HasPrefix(const std::string& flag, std::initializer_list<std::string_view> prefixes) {
  return !LastFlag({flag}, prefixes).empty();
}

// The word of `text` that starts right after `mark`.
std::string WordAfter(std::string_view text, std::string_view mark) {
  const size_t at = text.rfind(mark);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + mark.size());
  return std::string(text.substr(0, text.find_first_of(", \r\n")));
}

Result<ProcessResult> Ask(const Compiler& compiler, const Words& arguments, const Path& folder) {
  Words command = compiler.command;
  Append(command, arguments);
  return RunProcess(command, {.directory = folder, .time_limit = Seconds(20)});
}

}  // namespace

Result<std::optional<Compiler>> ProbeCompCert(Compiler compiler) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  ASSIGN_OR_RETURN(const ProcessResult banner, Ask(compiler, {"--version"}, scratch.path()));
  if (!Contains(banner.out, "CompCert")) return std::optional<Compiler>();
  compiler.family = Family::kCompCert;
  compiler.version =
      WordAfter(banner.out, Contains(banner.out, "Release: ") ? "Release: " : "version ");

  RETURN_IF_ERROR(WriteFile(scratch.path() / "probe.c", "int probe;\n"));
  ASSIGN_OR_RETURN(const ProcessResult compiled,
                   Ask(compiler, {"-S", "probe.c", "-o", "probe.s"}, scratch.path()));
  const Result<std::string> assembly = ReadFile(scratch.path() / "probe.s");
  if (!assembly.ok()) return Fail("'{}' cannot compile C: {}", compiler.name, Trim(compiled.err));
  if (!Contains(*assembly, "armv")) {
    return Fail(
        "'{}' is a CompCert for another processor. Use one that was configured for 32-bit ARM, as "
        "with `./configure -toolprefix arm-none-eabi- armv7m-eabihf`",
        compiler.name);
  }
  compiler.hard_float = Contains(*assembly, kHardFloatMark);

  // It prints the linker's command, which ends in "-LFOLDER -lcompcert", and then fails to link.
  ASSIGN_OR_RETURN(const ProcessResult link, Ask(compiler, {"-v", "none.o"}, scratch.path()));
  const std::string printed = link.out + link.err;
  const size_t end = printed.find(" -lcompcert");
  if (const size_t start = printed.rfind(" -L", end); end != std::string::npos && start < end) {
    const Path library = Path(printed.substr(start + 3, end - start - 3)) / "libcompcert.a";
    if (Exists(library)) compiler.support_library = library;
  }
  return std::optional(std::move(compiler));
}

Words CompCertFlags(const Words& flags) {
  // Handlers must leave the FPU alone. An attribute such as `naked` cannot be ignored.
  Words result = {"-fall", "-fno-fpu", "-Werror=unknown-attributes"};
  for (const std::string& flag : flags) {
    if (HasPrefix(flag, {"-mcpu=", "-march=", "-mfpu=", "-mfloat-abi=", "-std=gnu"})) {
      Append(result, {"-Xpreprocessor", flag});
    } else if (flag == "-mthumb" || flag == "-marm") {
      Append(result, {flag, "-Xpreprocessor", flag});
    } else if (!HasWord(kNeedless, flag) &&
               (!flag.starts_with("-W") || HasPrefix(flag, {"-Wp,", "-Wall"}))) {
      result.push_back(flag);
    }
  }
  return result;
}

std::string CompCertMismatch(const Target& target, const Compiler& compiler, const Words& flags) {
  if (target.architecture == Architecture::kV5 || target.architecture == Architecture::kV6M) {
    return fmt::format("CompCert does not generate code for {}", target.name);
  }
  if (!target.has_fpu() || compiler.hard_float == (FloatAbiOf(target, flags) == FloatAbi::kHard)) {
    return "";
  }
  return fmt::format("{} passes floats in {} registers: add -mfloat-abi={}", compiler.name,
                     compiler.hard_float ? "FP" : "core", compiler.hard_float ? "hard" : "softfp");
}

std::string WithoutArchitecture(std::string_view assembly) {
  std::string result;
  for (const std::string& line : SplitLines(assembly)) {
    const std::string_view text = Trim(line);
    const std::string directive(text.substr(0, text.find_first_of(" \t")));
    if (!HasWord({".arch", ".fpu"}, directive) && !Contains(text, kHardFloatMark)) result += line;
    result += '\n';
  }
  return result;
}

}  // namespace ctxfuzz
