// Compiling one unit, through the cache.
//
// The headers that a unit reads are known only afterwards. So the cache holds two entries: under
// the hash of the command and the source, the list of those headers; and under the hash of all
// that and the headers' content, the object.
#include <algorithm>

#include "base/hash.h"
#include "toolchain/build.h"
#include "toolchain/cache.h"
#include "toolchain/compcert.h"
#include "toolchain/libraries.h"
#include "toolchain/tool.h"

namespace ctxfuzz {
namespace {

struct Source {
  Path path;
  std::string content;
  std::string language;  // As -x takes it.

  bool is_assembly() const { return language != "c"; }
};

// File systems that ignore letter case turn many a .S into a .s.
bool NeedsPreprocessor(std::string_view assembly) {
  return std::ranges::any_of(SplitLines(StripBom(assembly)), [](const std::string& line) {
    const std::string_view text = Trim(line);
    return text.starts_with("#include") || text.starts_with("#define") || text.starts_with("#if");
  });
}

Result<Source> ReadSource(const Unit& unit) {
  Source source{.path = Absolute(unit.source, unit.directory)};
  ASSIGN_OR_RETURN(source.content, ReadFile(source.path));
  if (source.content.starts_with("\xff\xfe") || source.content.starts_with("\xfe\xff")) {
    return Fail("'{}' is saved as UTF-16, which compilers cannot read. Save it as UTF-8",
                unit.source.string());
  }
  const std::string suffix = Lowercase(source.path.extension().string());
  if (suffix == ".c" || suffix == ".i") {
    source.language = "c";
  } else if (suffix == ".s" || suffix == ".sx" || suffix == ".asm") {
    const bool plain = source.path.extension() == ".s" && !NeedsPreprocessor(source.content);
    source.language = plain ? "assembler" : "assembler-with-cpp";
  } else {
    return Fail("'{}' is neither C (.c) nor assembly (.s, .S)", unit.source.string());
  }
  return source;
}

// The files that `.include` and `.incbin` name, which -MD does not list.
Words AssemblerIncludes(const Source& source, const Path& directory) {
  Words found;
  for (const std::string& line : SplitLines(source.content)) {
    const Words parts = Split(line, '"');
    if (parts.size() < 2 || (Trim(parts[0]) != ".include" && Trim(parts[0]) != ".incbin")) continue;
    for (const Path& base : {directory, source.path.parent_path()}) {
      if (Exists(Absolute(parts[1], base))) found.push_back(Absolute(parts[1], base));
    }
  }
  return found;
}

// `assembler` takes over from `command`, which is CompCert's.
Result<Artifact> RunCompCert(Words command, Words assembler, const Path& input, const Path& depfile,
                             const Path& directory, const TempDir& scratch, Seconds time_limit) {
  Append(command, {"-Xpreprocessor", "-MD", "-MF", depfile, "-MT", "object", "-S", input});
  ASSIGN_OR_RETURN(const Artifact compiled, RunTool(command, directory, scratch, time_limit));
  if (!compiled.built()) return compiled;
  ASSIGN_OR_RETURN(const std::string assembly, ReadFile(compiled.path));
  const Path file = scratch.path() / "compcert.s";
  RETURN_IF_ERROR(WriteFile(file, WithoutArchitecture(assembly)));
  Append(assembler, {"-c", file});
  ASSIGN_OR_RETURN(Artifact object, RunTool(assembler, directory, scratch, time_limit));
  object.cpu_seconds += compiled.cpu_seconds;
  // No crash of the compiler's, as an error of the assembler's otherwise is.
  object.diagnostics = object.built() ? compiled.diagnostics
                                      : "error: CompCert's code does not suit this core:" +
                                            Split(FirstError(object.diagnostics), ':').back();
  return object;
}

// Runs the compiler. `inputs` receives every file that it read. Only CompCert has an `assembler`.
Result<Artifact> RunCompiler(Words command, const Words& assembler, const Source& source,
                             const Path& directory, Seconds time_limit, Words& inputs) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  const std::string home = source.path.parent_path();
  Path input = source.path;
  if (source.is_assembly()) {
    Append(command, {"-I", home});
    // Assemblers take a byte order mark for an instruction.
    if (StripBom(source.content) != source.content) {
      input = scratch.path() / source.path.filename();
      RETURN_IF_ERROR(WriteFile(input, StripBom(source.content)));
      command.push_back(fmt::format("-fdebug-prefix-map={}={}", scratch.path().string(), home));
    }
  }
  const Path depfile = scratch.path() / "depfile";
  Artifact object;
  if (assembler.empty()) {
    if (source.language != "assembler") Append(command, {"-MD", "-MF", depfile, "-MT", "object"});
    Append(command, {"-c", "-x", source.language, input});
    ASSIGN_OR_RETURN(object, RunTool(command, directory, scratch, time_limit));
  } else {
    ASSIGN_OR_RETURN(
        object, RunCompCert(command, assembler, input, depfile, directory, scratch, time_limit));
  }
  object.diagnostics = ReplaceAll(object.diagnostics, input.string(), source.path.string());

  inputs = AssemblerIncludes(source, directory);
  if (const Result<std::string> rule = ReadFile(depfile); rule.ok()) {
    for (const std::string& name : ParseDepfile(*rule)) {
      std::error_code error;
      // "link/../x.h" cannot be shortened by its spelling alone.
      const Path path = Exists(Absolute(name, directory))
                            ? Absolute(name, directory)
                            : std::filesystem::weakly_canonical(directory / name, error);
      if (path != input && !HasWord(inputs, path.string())) inputs.push_back(path);
    }
  }
  return object;
}

// What `command` means to the preprocessor and the assembler, for the GCC of `libraries`.
Words GnuFlags(const Libraries& libraries, const Words& command) {
  Words result = libraries.abi_flags;
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string& flag = command[i];
    if (HasWord({"-D", "-U", "-I", "-include", "-isystem", "-iquote"}, flag)) {
      if (++i < command.size()) Append(result, {flag, command[i]});
    } else if (!LastFlag({flag}, {"-D", "-U", "-I", "-Wa,"}).empty()) {
      result.push_back(flag);
    }
  }
  return result;
}

// For assembly that only GNU as accepts.
Words GnuAssemblerCommand(const Libraries& libraries, const Words& command) {
  Words result = libraries.gcc.command;
  result.emplace_back("-g");
  Append(result, GnuFlags(libraries, command));
  return result;
}

// For what CompCert cannot build. Its enums are as large as an int.
Config StandIn(const Libraries& libraries, const Config& compcert) {
  return WithFlags(MakeConfig(libraries.gcc, GnuFlags(libraries, compcert.flags)),
                   {"-O1", "-fno-short-enums"});
}

std::vector<Path> OwnFiles(const Source& source, const Words& inputs, const Libraries& libraries) {
  std::vector<Path> own = {source.path};
  for (const std::string& input : inputs) {
    const bool system = IsWithin(input, libraries.include) || input.starts_with("/usr/include/") ||
                        Contains(input, "/lib/gcc") || Contains(input, "/lib/clang/") ||
                        Contains(input, "/arm-none-eabi/include/");
    if (!system) own.emplace_back(input);
  }
  return own;
}

std::string ObjectKey(const std::string& source_key, const Words& inputs) {
  std::string hashes = source_key;
  for (const std::string& input : inputs) {
    const Result<std::string> content = ReadFile(input);
    hashes += input + (content.ok() ? HexHash(*content) : "gone");
  }
  return HexHash(hashes) + ".o";
}

std::optional<Artifact> FindObject(const std::string& source_key, Words& inputs) {
  const std::optional<Path> list = FindInCache(source_key);
  if (!list) return std::nullopt;
  const Result<std::string> names = ReadFile(*list);
  if (!names.ok()) return std::nullopt;
  inputs = SplitLines(*names);
  return FindArtifact(ObjectKey(source_key, inputs));
}

}  // namespace

Result<Words> CompileCommand(const Target& target, const Config& config, const Recipe& recipe,
                             const Unit& unit) {
  const Compiler& compiler = config.compiler;
  ASSIGN_OR_RETURN(const Libraries libraries, FindLibraries(target, compiler, config.flags));
  Words command = TargetFlags(target, compiler);
  command.emplace_back("-g");
  if (recipe.same_enum_abi) command.emplace_back("-fshort-enums");
  if (compiler.is_clang()) Append(command, {"-fno-crash-diagnostics", "-Qunused-arguments"});
  if (compiler.for_linux) {
    Append(command, {"-U__linux__", "-U__unix__", "-Ulinux", "-Uunix", "-U_FORTIFY_SOURCE"});
    Append(command, {"-nostdinc", "-iwithprefix", "include"});
  }
  Append(command, recipe.flags);
  Append(command, unit.flags);
  Append(command, config.flags);
  if (HasWord(unit.flags, "-fno-lto")) command.emplace_back("-fno-lto");
  // After the compiler's own headers, as in a bare-metal GCC.
  if (compiler.is_clang()) command.emplace_back("-nostdlibinc");
  Append(command, {"-idirafter", libraries.include});
  KeepLastFloatAbi(command);
  command = InDialect(compiler, command);
  command.insert(command.begin(), compiler.command.begin(), compiler.command.end());
  return command;
}

Result<Artifact> Compile(const Target& target, const Config& config, const Recipe& recipe,
                         const Unit& unit) {
  ASSIGN_OR_RETURN(const Source source, ReadSource(unit));
  ASSIGN_OR_RETURN(const Words command, CompileCommand(target, config, recipe, unit));
  ASSIGN_OR_RETURN(const Libraries libraries, FindLibraries(target, config.compiler, config.flags));
  Words assembler;
  if (config.compiler.is_compcert()) {
    const std::string mismatch = CompCertMismatch(target, config.compiler, config.flags);
    if (!mismatch.empty()) {
      return Artifact{.status = BuildStatus::kRejected,
                      .diagnostics = mismatch,
                      .dependencies = {{source.path}}};
    }
    if (unit.harness || source.is_assembly()) {
      return Compile(target, StandIn(libraries, config), recipe, unit);
    }
    assembler = libraries.gcc.command;
    Append(assembler, libraries.abi_flags);
  }
  const Path directory = Absolute(".", unit.directory);
  // Flags that name no relative path mean the same in every folder.
  const bool anywhere =
      unit.directory.empty() && std::ranges::none_of(command, [](const auto& word) {
        return word.starts_with("-I") ? !word.starts_with("-I/") && word != "-I"
                                      : !word.starts_with('-') && !word.starts_with('/');
      });
  const std::string source_key =
      HexHash(Join({config.compiler.identity, QuoteWords(command), anywhere ? "" : directory,
                    source.path, source.content},
                   "\n"));
  Words inputs;
  if (auto cached = recipe.cache ? FindObject(source_key, inputs) : std::nullopt) {
    cached->dependencies = {OwnFiles(source, inputs, libraries)};
    return *cached;
  }

  ASSIGN_OR_RETURN(Artifact object,
                   RunCompiler(command, assembler, source, directory, recipe.time_limit, inputs));
  if (!object.built() && source.is_assembly() && config.compiler.is_clang()) {
    ASSIGN_OR_RETURN(object, RunCompiler(GnuAssemblerCommand(libraries, command), {}, source,
                                         directory, recipe.time_limit, inputs));
  }
  object.dependencies = {OwnFiles(source, inputs, libraries)};
  if (object.built() && recipe.cache) {
    RETURN_IF_ERROR(StoreArtifact(ObjectKey(source_key, inputs), object));
    RETURN_IF_ERROR(StoreInCache(source_key, Join(inputs, "\n")));
  }
  return object;
}

}  // namespace ctxfuzz
