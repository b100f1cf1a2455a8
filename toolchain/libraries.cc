#include "toolchain/libraries.h"

#include <map>
#include <mutex>

#include "base/process.h"
#include "toolchain/installation.h"

namespace ctxfuzz {
namespace {

Result<Path> AskForFile(const Libraries& libraries, std::string_view name) {
  Words arguments = libraries.gcc.command;
  Append(arguments, libraries.abi_flags);
  arguments.push_back(fmt::format("-print-file-name={}", name));
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(arguments));
  if (result.end == ProcessResult::End::kInterrupted) return Fail("interrupted");
  std::error_code error;
  const Path path = std::filesystem::canonical(Trim(result.out), error);
  if (error) {
    return Fail("{} has no {}. Install newlib: apt install libnewlib-arm-none-eabi",
                libraries.gcc.name, name);
  }
  return path;
}

Result<Path> AskForInclude(const Compiler& gcc) {
  Words arguments = gcc.command;
  Append(arguments, {"-E", "-include", "newlib.h", "-x", "c", "/dev/null"});
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(arguments));
  // Line markers name the header: # 1 "/usr/include/newlib/newlib.h"
  for (const std::string& part : Split(result.out, '"')) {
    std::error_code error;
    if (part.ends_with("/newlib.h")) return std::filesystem::canonical(part, error).parent_path();
  }
  return Fail("{} has no C library headers. Install newlib: apt install libnewlib-arm-none-eabi",
              gcc.name);
}

Result<Compiler> BareMetalGcc(const Compiler& compiler) {
  // A toolchain named by its path brings its own libraries.
  if (compiler.command.size() == 1 && compiler.command[0].ends_with("/arm-none-eabi-gcc")) {
    return compiler;
  }
  Result<Compiler> gcc = ProbeCompiler({"arm-none-eabi-gcc"});
  if (gcc.ok()) return gcc;
  return Fail("{} needs the C library of arm-none-eabi-gcc: {}", compiler.name,
              gcc.error().message);
}

}  // namespace

Result<Libraries> FindLibraries(const Target& target, const Compiler& compiler,
                                const Words& flags) {
  Libraries libraries;
  ASSIGN_OR_RETURN(libraries.gcc, BareMetalGcc(compiler));
  libraries.abi_flags = TargetFlags(target, libraries.gcc);
  if (UsesThumb(target, flags)) libraries.abi_flags.emplace_back("-mthumb");
  if (target.has_fpu()) {
    constexpr const char* kNames[] = {"soft", "softfp", "hard"};
    libraries.abi_flags.push_back(
        fmt::format("-mfloat-abi={}", kNames[static_cast<int>(FloatAbiOf(target, flags))]));
  }
  KeepLastFloatAbi(libraries.abi_flags);

  static std::mutex mutex;
  static std::map<std::pair<Words, Words>, Libraries> known;
  const std::scoped_lock lock(mutex);
  const std::pair key(libraries.gcc.command, libraries.abi_flags);
  if (const auto it = known.find(key); it != known.end()) return it->second;
  ASSIGN_OR_RETURN(const Path libc, AskForFile(libraries, "libc.a"));
  ASSIGN_OR_RETURN(const Path libgcc, AskForFile(libraries, "libgcc.a"));
  ASSIGN_OR_RETURN(libraries.include, AskForInclude(libraries.gcc));
  libraries.libc_folder = libc.parent_path();
  libraries.libgcc_folder = libgcc.parent_path();
  return known[key] = libraries;
}

Words CxxIncludeFolders(const Libraries& libraries) {
  Words command = libraries.gcc.command;
  Append(command, libraries.abi_flags);
  Words folders = CompilerInstallation(libraries.gcc, command, "c++").include_folders;
  std::erase_if(folders, [](const std::string& folder) { return !Contains(folder, "/c++/"); });
  return folders;
}

}  // namespace ctxfuzz
