#include "cli/manual.h"

#include "reports/html/view.h"

namespace ctxfuzz {
namespace {

std::string Roff(std::string_view text) {
  return "\\&" + ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-");
}

Words ChoicesOf(const Option& option) {
  if (option.name != "--target") return option.choices;
  Words names = {"all"};
  for (const Target& target : AllTargets()) names.emplace_back(target.name);
  return names;
}

}  // namespace

std::string FormatManPage(const std::vector<Command>& commands, const std::string& version) {
  View page = {{{"version", version}}};
  for (const Command& command : commands) {
    View section = {{{"name", command.name}, {"summary", Roff(command.summary)}}};
    for (const Option& option : OptionsOf(command)) {
      const std::string choices = Join(option.choices, ", ");
      section.lists["options"].push_back(
          {{{"name", Roff(option.name)},
            {"value", option.name.starts_with('-') ? option.value_name : ""},
            {"help", Roff(option.help + (choices.empty() ? "" : ": " + choices))}}});
    }
    for (const std::string& example : command.examples) {
      section.lists["examples"].push_back({{{"line", Roff(example)}}});
    }
    page.lists["commands"].push_back(std::move(section));
  }
  return Render("ctxfuzz.1.in", page);
}

std::string FormatBashCompletion(const std::vector<Command>& commands) {
  View script;
  for (const Command& command : commands) {
    Words names = {"--help"};
    for (const Option& option : OptionsOf(command)) {
      if (option.name.starts_with('-')) names.push_back(option.name);
      if (const Words choices = ChoicesOf(option); !choices.empty()) {
        script.lists["choices"].push_back(
            {{{"command", command.name}, {"option", option.name}, {"words", Join(choices, " ")}}});
      }
    }
    script.lists["commands"].push_back({{{"name", command.name}, {"words", Join(names, " ")}}});
  }
  return Render("completion.bash.in", script);
}

}  // namespace ctxfuzz
