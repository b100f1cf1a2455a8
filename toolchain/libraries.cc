#include "toolchain/libraries.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/process.h"
#include "toolchain/installation.h"

namespace ctxfuzz {
namespace {

constexpr char kPicolibcSpecs[] = "--specs=picolibc.specs";

Result<ProcessResult> AskOwner(const Libraries& libraries, const Words& question) {
  Words arguments = libraries.owner.command;
  Append(arguments, libraries.owner_flags);
  Append(arguments, question);
  ASSIGN_OR_RETURN(ProcessResult result, RunProcess(arguments));
  if (result.end == ProcessResult::End::kInterrupted) return Fail("interrupted");
  return result;
}

// Fills in the paths. False if the owner has no C library.
Result<bool> Locate(Libraries& libraries) {
  std::error_code error;
  // -print-file-name knows nothing of the folders that a spec file adds, so the link is read.
  ASSIGN_OR_RETURN(const ProcessResult link, AskOwner(libraries, {"-###", "-lc"}));
  libraries.libc_folder.clear();
  for (const std::string& line : SplitLines(link.err)) {
    const Result<Words> words = SplitWords(line);
    for (const std::string& word : words.ok() ? *words : Words()) {
      if (word.starts_with("-L") && libraries.libc_folder.empty() &&
          Exists(Path(word.substr(2)) / "libc.a")) {
        libraries.libc_folder = std::filesystem::canonical(word.substr(2), error);
      }
    }
  }
  if (libraries.libc_folder.empty()) return false;
  ASSIGN_OR_RETURN(const ProcessResult builtins, AskOwner(libraries, {"-print-libgcc-file-name"}));
  libraries.builtins = std::filesystem::canonical(Trim(builtins.out), error);
  ASSIGN_OR_RETURN(
      const ProcessResult text,
      AskOwner(libraries, {"-E", "-dD", "-include", "setjmp.h", "-x", "c", "/dev/null"}));
  libraries.picolibc = Contains(text.out, "#define __PICOLIBC__");
  // Line markers name the header: # 1 "/usr/include/newlib/setjmp.h"
  const Words parts = Split(text.out, '"');
  const auto header = std::ranges::find_if(
      parts, [](const std::string& part) { return part.ends_with("/setjmp.h"); });
  if (header == parts.end()) return false;
  libraries.include = std::filesystem::canonical(*header, error).parent_path();
  return true;
}

// The GCC itself, or the one behind a wrapper, which names itself when it is verbose.
std::optional<Compiler> GccBehind(const Compiler& compiler) {
  Words command = compiler.command;
  command.emplace_back("-v");
  const Result<ProcessResult> result = RunProcess(command, {.time_limit = Seconds(20)});
  for (const std::string& line : SplitLines(result.ok() ? result->err : "")) {
    constexpr std::string_view kMark = "COLLECT_GCC=";
    if (!line.starts_with(kMark)) continue;
    const Words driver = {line.substr(kMark.size())};
    if (driver == compiler.command) return compiler;
    // It may run only in the wrapper's environment.
    const Result<Compiler> gcc = ProbeCompiler(driver);
    return gcc.ok() ? *gcc : compiler;
  }
  return std::nullopt;
}

Words AbiFlags(const Target& target, const Compiler& compiler, const Words& flags) {
  Words abi = TargetFlags(target, compiler);
  if (UsesThumb(target, flags)) abi.emplace_back("-mthumb");
  if (target.has_fpu()) {
    // A library for the target's own FPU could use registers that the firmware does not save.
    const std::string fpu = LastFlag(flags, {"-mfpu="});
    if (!LastFlag({fpu}, {"-mfpu=vfpv3", "-mfpu=vfpv4", "-mfpu=neon", "-mfpu=fpv"}).empty() &&
        !Contains(fpu, "xd") && !HasWord(abi, fpu))
      abi.push_back(fpu);
    constexpr const char* kNames[] = {"soft", "softfp", "hard"};
    abi.push_back(
        fmt::format("-mfloat-abi={}", kNames[static_cast<int>(FloatAbiOf(target, flags))]));
  }
  KeepLastFloatAbi(abi);
  return abi;
}

// Those of `flags` that choose a library.
Words LibraryChoice(const Words& flags) {
  Words choice;
  for (const std::string& flag : flags) {
    if (flag.ends_with("picolibc.specs") || flag.ends_with("picolibcpp.specs")) {
      choice.emplace_back(kPicolibcSpecs);
    } else if (flag.starts_with("--sysroot=") || flag.starts_with("--config=")) {
      choice.push_back(flag);
    }
  }
  return choice;
}

// Nothing if it has none.
Result<std::optional<Libraries>> LibrariesOfGcc(const Target& target, const Compiler& gcc,
                                                const Words& flags) {
  Libraries libraries = {.gcc = gcc, .abi_flags = AbiFlags(target, gcc, flags), .owner = gcc};
  // Some distributions have only picolibc, and that only through its spec file.
  for (const Words& choice : {LibraryChoice(flags), Words{kPicolibcSpecs}}) {
    libraries.owner_flags = libraries.abi_flags;
    Append(libraries.owner_flags, choice);
    ASSIGN_OR_RETURN(const bool found, Locate(libraries));
    if (found) return std::optional(libraries);
  }
  return std::optional<Libraries>();
}

Result<Libraries> Search(const Target& target, const Compiler& compiler, const Words& flags) {
  const bool bare_metal = compiler.is_gcc() && !compiler.for_linux;
  if (const std::optional<Compiler> driver = bare_metal ? GccBehind(compiler) : std::nullopt) {
    ASSIGN_OR_RETURN(const auto own, LibrariesOfGcc(target, *driver, flags));
    if (own) return *own;
  }
  const Result<Compiler> gcc = DefaultGcc();
  if (!gcc.ok()) {
    return Fail("{} needs the C library of arm-none-eabi-gcc: {}", compiler.name,
                gcc.error().message);
  }
  if (compiler.is_clang()) {
    Libraries own = {*gcc, AbiFlags(target, *gcc, flags), compiler,
                     AbiFlags(target, compiler, flags)};
    Append(own.owner_flags, LibraryChoice(flags));
    ASSIGN_OR_RETURN(const bool found, Locate(own));
    if (found && own.builtins.empty()) {
      ASSIGN_OR_RETURN(
          const ProcessResult libgcc,
          AskOwner({.owner = *gcc, .owner_flags = own.abi_flags}, {"-print-libgcc-file-name"}));
      own.builtins = Trim(libgcc.out);
    }
    if (found) return own;
  }
  ASSIGN_OR_RETURN(const auto borrowed, LibrariesOfGcc(target, *gcc, flags));
  if (borrowed) return *borrowed;
  return Fail(
      "{} has no C library. Install newlib or picolibc: apt install libnewlib-arm-none-eabi, or "
      "picolibc-arm-none-eabi",
      gcc->name);
}

}  // namespace

Result<Compiler> DefaultGcc() {
  Result<Compiler> gcc = ProbeCompiler({"arm-none-eabi-gcc"});
  if (gcc.ok()) return gcc;
  const auto other = std::ranges::find_if(
      InstalledCompilers(), [](const Compiler& c) { return c.is_gcc() && !c.for_linux; });
  if (other != InstalledCompilers().end()) return *other;
  return gcc;
}

Config WithLibrariesOf(const Config& other, Config config) {
  config.lender = other.lender.value_or(Lender{other.compiler, LibraryChoice(other.flags)});
  return config;
}

Result<Libraries> FindLibraries(const Target& target, const Config& config) {
  const Lender lender = *WithLibrariesOf(config, {}).lender;
  Words flags = AbiFlags(target, lender.compiler, config.flags);
  Append(flags, lender.flags);
  static std::mutex mutex;
  static std::map<std::pair<Words, Words>, Libraries> known;
  const std::scoped_lock lock(mutex);
  const std::pair key(lender.compiler.command, flags);
  if (const auto it = known.find(key); it != known.end()) return it->second;
  ASSIGN_OR_RETURN(const Libraries libraries, Search(target, lender.compiler, flags));
  return known[key] = libraries;
}

Words CxxIncludeFolders(const Libraries& libraries) {
  Words command = libraries.owner.command;
  Append(command, libraries.owner_flags);
  Words folders = CompilerInstallation(libraries.owner, command, "c++").include_folders;
  std::erase_if(folders, [](const std::string& folder) { return !Contains(folder, "/c++/"); });
  return folders;
}

Words LibraryArchives(const Libraries& libraries, bool cxx, bool nano) {
  nano = nano && !libraries.picolibc;
  Words names = {nano ? "libc_nano.a" : "libc.a", "libm.a"};
  if (!libraries.picolibc) names.emplace_back("libnosys.a");
  if (cxx) {
    names.insert(names.begin(), {nano ? "libstdc++_nano.a" : "libstdc++.a", "libc++.a",
                                 "libc++abi.a", "libunwind.a"});
  }
  Words archives;
  for (const std::string& name : names) {
    if (Exists(libraries.libc_folder / name)) archives.push_back(libraries.libc_folder / name);
  }
  archives.push_back(libraries.builtins);
  return archives;
}

}  // namespace ctxfuzz
