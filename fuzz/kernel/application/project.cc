#include "fuzz/kernel/application/project.h"

#include "base/resources.h"
#include "emu/qemu/qemu.h"
#include "fuzz/kernel/application/binding_excerpt.h"
#include "fuzz/kernel/application/script.h"
#include "toolchain/inputs.h"

namespace ctxfuzz {
namespace {

constexpr char kRunScript[] = "run.sh";
constexpr char kApplicationImage[] = "application.elf";
constexpr std::string_view kBoardFiles[] = {"guest/runtime/start.S", "guest/runtime/layout.h",
                                            "guest/runtime/image.ld", "guest/harness/defaults.S",
                                            "guest/harness/asm.h"};
// The end of the 512 KB that the smallest of QEMU's boards has.
constexpr char kMainStackTop[] = "-Dcf_stack_top=0x20080000";

std::string ApplicationText(const std::string& name) {
  return std::string(FindResource("guest/application/" + name).value_or(""));
}

std::string Preface(const Unit& binding, const std::string& signature) {
  std::string text = ReplaceAll(ApplicationText("preface.txt"), "SIGNATURE",
                                ReplaceAll(Printable(signature), "*", ""));
  for (const MacroSetting& macro : binding.macros)
    text += fmt::format("/* It needs {} in the kernel's configuration. */\n", macro.text());
  return text;
}

// `binding` lends its flags.
Result<std::string> SourceOf(const Target& target, const Config& config, const Recipe& recipe,
                             const Unit& binding, const Path& binding_source,
                             const Course& course) {
  const auto preprocess = [&](const std::string& text) -> Result<std::string> {
    ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
    Unit unit = binding;
    unit.source = scratch.path() / kApplicationSource;
    Append(unit.flags, {"-E", "-P"});
    RETURN_IF_ERROR(WriteFile(unit.source, text));
    ASSIGN_OR_RETURN(const Artifact output,
                     Compile(target, config, {.flags = recipe.flags, .cache = false}, unit));
    if (!output.built()) return Fail("the binding cannot be preprocessed: {}", output.Reason());
    return ReadFile(output.path);
  };
  ASSIGN_OR_RETURN(const std::string calls, WithOwnHeadersInlined(binding_source));
  ASSIGN_OR_RETURN(const std::string resolved,
                   WithoutConditions("\n/*** The kernel's calls ***/\n\n" + calls +
                                         ReplaceAll(ApplicationText("checks.c"), "/* SETTINGS */\n",
                                                    ScriptSettings(course)),
                                     preprocess));
  const std::string script = ScriptFunctions(course);
  return WithoutUnused(resolved, script) + script;
}

// It works in its own folder, so the application can be moved.
Result<std::string> RunScriptOf(const Target& target, const Config& config, const Recipe& recipe,
                                const Path& folder) {
  std::string text = ApplicationText("run.sh");
  const auto add = [&](Words command) {
    for (std::string& word : command) {
      if (IsWithin(word, folder)) word = "." / Path(word).lexically_relative(folder);
    }
    text += QuoteWords(command) + "\n";
  };
  std::vector<Path> objects;
  for (const Unit& unit : recipe.units) {
    ASSIGN_OR_RETURN(Words command, CompileCommand(target, config, recipe, unit));
    objects.emplace_back(fmt::format("objects/{}.o", objects.size()));
    if (!unit.language.empty()) Append(command, {"-x", unit.language});
    Append(command, {"-c", unit.source, "-o", objects.back()});
    add(command);
  }
  ASSIGN_OR_RETURN(Words link, LinkCommand(target, config, recipe, objects));
  Append(link, {"-o", kApplicationImage});
  add(link);
  Words qemu = QemuCommand(target, kApplicationImage, Semihosting::kHost);
  Append(qemu, QemuClockFlags());
  add(qemu);
  return text;
}

}  // namespace

Status CheckApplicationFolder(const Path& folder) {
  std::error_code error;
  if (!Exists(folder) ||
      (std::filesystem::is_directory(folder, error) && std::filesystem::is_empty(folder, error))) {
    return Ok();
  }
  const Result<std::string> script = ReadFile(folder / kRunScript);
  if (script.ok() && script->starts_with(ApplicationText(kRunScript))) return Ok();
  return Fail("'{}' holds other files, which could be overwritten. Give --application a new folder",
              folder.string());
}

Result<Artifact> WriteApplication(const KernelUnderTest& kernel, const Target& target,
                                  const Config& config, const Course& course,
                                  const std::string& signature, const Path& folder) {
  const Path home = Absolute(folder);
  const Path board = home / "board";
  KernelBuild build = {&target, config};
  ASSIGN_OR_RETURN(Recipe recipe, KernelRecipe(kernel, build));
  const Config with_abi = WithKernelAbi(kernel, config);

  // The application takes the binding's place, and finds what lay beside that.
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  Unit& application = recipe.units.back();
  const Path binding = Absolute(application.source, application.directory);
  application.language = application.is_cxx() ? "c++" : "";
  application.harness = true;
  if (!IsWithin(binding, resources)) Append(application.flags, {"-iquote", binding.parent_path()});
  application.flags = MapPathFlags(application.flags, application.directory, [&](const Path& path) {
    return path == resources / "guest/harness" ? home : path;
  });
  ASSIGN_OR_RETURN(const std::string source,
                   SourceOf(target, with_abi, recipe, application, binding, course));
  const std::string text = Preface(application, signature) + source;
  application.source = home / kApplicationSource;

  for (const char* name : {"start.S", "defaults.S"}) {
    recipe.units.push_back(
        {.source = board / name, .flags = {"-Dcf_boot=main", kMainStackTop}, .harness = true});
  }
  std::ranges::replace(recipe.keep, std::string("cf_boot"), std::string("main"));
  recipe.linker_script = board / "image.ld";
  ASSIGN_OR_RETURN(const std::string script, RunScriptOf(target, with_abi, recipe, home));
  RETURN_IF_ERROR(WriteFile(home / kRunScript, script));
  RETURN_IF_ERROR(WriteFile(home / kApplicationSource, text));
  for (const std::string_view name : kBoardFiles)
    RETURN_IF_ERROR(WriteFile(board / Path(name).filename(), FindResource(name).value_or("")));

  ASSIGN_OR_RETURN(const Artifact image, Build(target, with_abi, recipe));
  std::error_code ignored;
  std::filesystem::remove(home / kApplicationImage, ignored);
  if (!image.built()) return image;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(image.path));
  RETURN_IF_ERROR(WriteFile(home / kApplicationImage, bytes));
  return image;
}

}  // namespace ctxfuzz
