#include "fuzz/compiler/run/program.h"

#include "base/resources.h"
#include "toolchain/libraries.h"
#include "toolchain/screen.h"

namespace ctxfuzz::programs {
namespace {

// The runtime is no part of the test, so one compiler builds it, in one way.
Result<std::vector<Path>> BuildRuntime(const Program& program, const Config& config,
                                       const BuildExtras& extras) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  ASSIGN_OR_RETURN(const Libraries libraries,
                   FindLibraries(*program.target, config.compiler, config.flags));
  const Path folder = resources / "guest/programs";
  std::vector<Unit> units = {
      {folder / "boot.S", {fmt::format("-DCF_INTERRUPT_AT={:#x}", extras.interrupt_at)}},
      {folder / "runtime.c", {program.facts.void_main ? "-DCF_VOID_MAIN" : "-UCF_VOID_MAIN"}},
      {resources / "guest/runtime/start.S"}};
  if (!program.generator.empty()) units[1].flags.emplace_back("-DCF_PLAIN_PRINTF");
  if (extras.csmith_checksum) units.push_back({folder / "checksum.c", {"-O2"}});
  if (program.is_qemu_suite()) units.push_back({folder / "suite.c"});
  if (extras.address_sanitizer) units.push_back({folder / "address_sanitizer.c"});
  const Recipe recipe = {.flags = {"-O1", "-g0", "-ffunction-sections", "-fno-builtin"}};
  std::vector<Path> objects;
  for (const Unit& unit : units) {
    ASSIGN_OR_RETURN(
        const Artifact object,
        Compile(*program.target, MakeConfig(libraries.gcc, libraries.abi_flags), recipe, unit));
    if (!object.built()) return Fail("cannot build the runtime of programs: {}", object.Reason());
    objects.push_back(object.path);
  }
  return objects;
}

bool LacksMain(const Artifact& image) {
  return Contains(image.diagnostics, "undefined reference to `main'") ||
         Contains(image.diagnostics, "undefined symbol: main\n");
}

Status ReadFacts(Program& program) {
  program.facts = {};
  ASSIGN_OR_RETURN(const std::vector<SourceFile> sources, ReadSources(program));
  for (const SourceFile& file : sources) ReadSourceFacts(file.text, program.facts);
  return Ok();
}

}  // namespace

Result<std::vector<SourceFile>> ReadSources(const Program& program) {
  std::vector<SourceFile> sources;
  for (const Unit& unit : program.recipe.units) {
    ASSIGN_OR_RETURN(std::string text, ReadFile(Absolute(unit.source, unit.directory)));
    sources.push_back({unit.source.filename(), std::move(text)});
  }
  return sources;
}

Result<Program> LoadProgram(const Target& target, const Recipe& recipe) {
  Program program = {.target = &target, .recipe = recipe, .on_qemu = !target.runs_on_unicorn()};
  RETURN_IF_ERROR(ReadFacts(program));
  return program;
}

Result<Program> WithFiles(const Program& like, const std::vector<SourceFile>& files) {
  Program program = like;
  ASSIGN_OR_RETURN(program.folder, TempDir::Create());
  program.recipe.cache = false;
  program.recipe.units.clear();
  for (const SourceFile& file : files) {
    const Path path = program.folder->path() / file.name;
    RETURN_IF_ERROR(WriteFile(path, file.text));
    program.recipe.units.push_back({path});
  }
  RETURN_IF_ERROR(ReadFacts(program));
  return program;
}

Words LenientFlags(const Compiler& compiler) {
  if (!compiler.is_clang()) {
    return compiler.major >= 14 ? Words{"-std=gnu17", "-fpermissive"} : Words{};
  }
  return {"-Wno-unknown-warning-option",
          "-Wno-unknown-attributes",
          "-Wno-error=implicit-function-declaration",
          "-Wno-error=implicit-int",
          "-Wno-error=int-conversion",
          "-Wno-error=incompatible-pointer-types",
          "-Wno-error=incompatible-function-pointer-types",
          "-Wno-error=return-type"};
}

Result<Artifact> BuildProgram(const Program& program, const Config& config,
                              const BuildExtras& extras) {
  Recipe recipe = program.recipe;
  std::vector<Artifact> objects;
  std::vector<Path> paths;
  Artifact compiled;
  for (const Unit& unit : program.recipe.units) {
    const bool last = &unit == &program.recipe.units.back();
    const Config& builder = program.partner && last ? *program.partner : config;
    recipe.flags = LenientFlags(builder.compiler);
    Append(recipe.flags, program.recipe.flags);
    ASSIGN_OR_RETURN(Artifact object, Compile(*program.target, builder, recipe, unit));
    compiled.dependencies.push_back(object.dependencies[0]);
    if (!object.built()) {
      object.unit = objects.size();
      object.dependencies = compiled.dependencies;
      return object;
    }
    compiled.diagnostics += object.diagnostics;
    paths.push_back(object.path);
    objects.push_back(std::move(object));
  }
  if (program.facts.compile_only) return compiled;

  ASSIGN_OR_RETURN(const std::vector<Path> runtime, BuildRuntime(program, config, extras));
  paths.insert(paths.end(), runtime.begin(), runtime.end());
  recipe.flags = program.recipe.flags;
  if (extras.address_sanitizer) {
    for (const char* name : {"memcpy", "memmove", "memset", "strcpy", "strlen", "_malloc_r",
                             "_memalign_r", "_free_r", "_calloc_r", "_realloc_r"}) {
      recipe.link_flags.push_back(fmt::format("-Wl,--wrap={}", name));
    }
  }
  // The C library is built for the AAPCS only.
  if (!LastFlag(config.flags, {"-mabi="}).empty())
    recipe.link_flags.emplace_back("-Wl,--no-warn-mismatch");
  ASSIGN_OR_RETURN(Artifact image, Link(*program.target, config, recipe, paths));
  if (LacksMain(image)) return compiled;
  if (image.built()) image.diagnostics = compiled.diagnostics;
  image.dependencies = compiled.dependencies;
  return image;
}

Result<std::string> Diagnose(Program program, const Config& config) {
  program.facts.compile_only = true;
  program.recipe.cache = false;
  ASSIGN_OR_RETURN(const Artifact build, BuildProgram(program, config));
  return build.diagnostics;
}

Result<bool> AcceptsFlags(const Target& target, const Config& config) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  ASSIGN_OR_RETURN(const Artifact object, Compile(target, config, {.flags = {"-Werror"}},
                                                  {resources / "guest/programs/trivial.c"}));
  return object.built();
}

Result<Config> WithSourceOptions(const Program& program, const Config& config, Words& notes) {
  Config result = config;
  result.flags.clear();
  const Words& options = program.facts.options;
  for (size_t i = 0; i < options.size(); ++i) {
    Words option = {options[i]};
    if (i + 1 < options.size() && !options[i + 1].starts_with('-')) option.push_back(options[++i]);
    std::string why;
    if (!LastFlag(option, {"-mcpu=", "-march=", "-mfpu="}).empty()) {
      why = "--target chooses the core";
    } else if (!ScreenFlags(option).ok()) {
      why = "it could run a program or write a file";
    } else {
      ASSIGN_OR_RETURN(const bool accepted,
                       AcceptsFlags(*program.target, WithFlags(result, option)));
      if (!accepted) why = config.compiler.name + " does not take it";
    }
    const std::string note = fmt::format("left out {} of dg-options: {}", Join(option, " "), why);
    if (why.empty()) {
      Append(result.flags, option);
    } else if (!HasWord(notes, note)) {
      notes.push_back(note);
    }
  }
  Append(result.flags, config.flags);
  return result;
}

}  // namespace ctxfuzz::programs
