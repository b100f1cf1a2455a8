// The only file that includes CLI11, which is slow to compile.
#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <sstream>

#include "base/interrupt.h"
#include "base/output.h"
#include "base/spelling.h"
#include "cli/manual.h"

namespace ctxfuzz {
namespace {

constexpr int kErrorStatus = 2;

void AddOption(CLI::App& app, const Option& option) {
  if (option.kind == Option::Kind::kFlag) {
    app.add_flag(option.name, option.help);
    return;
  }
  const std::string choices = option.choices.empty() ? "" : " (" + Join(option.choices, ", ") + ")";
  CLI::Option* added = app.add_option(option.name, CLI::callback_t(), option.help + choices);
  added->type_name(option.value_name);
  const bool list = option.kind == Option::Kind::kList;
  if (option.name.starts_with('-')) {
    added->multi_option_policy(list ? CLI::MultiOptionPolicy::TakeAll
                                    : CLI::MultiOptionPolicy::TakeLast);
  } else {
    added->required(!option.optional);
    if (list) added->expected(1, -1)->allow_extra_args();
  }
}

Result<int> Run(const Command& command, const CLI::App& app) {
  std::map<std::string, Words> values;
  for (const Option& option : OptionsOf(command)) {
    const CLI::Option* parsed = app.get_option(option.name);
    if (parsed->count() != 0) values[option.name] = parsed->results();
  }
  ASSIGN_OR_RETURN(const Arguments arguments, ReadArguments(command, std::move(values)));
  CatchInterrupts();
  return command.run(arguments);
}

Result<int> ParseAndRun(const std::vector<Command>& commands, const std::string& version, int argc,
                        char** argv) {
  CLI::App app("A differential fuzzer for ARM context switches, schedulers and compilers.",
               "ctxfuzz");
  app.set_version_flag("--version", "ctxfuzz " + version);
  const auto* man = app.add_flag("--man")->description("Print the man page");
  const auto* completion =
      app.add_flag("--completion")->description("Print the completion script for Bash");
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer("Examples:\n  " + Join(command.examples, "\n  "));
    for (const Option& option : OptionsOf(command)) AddOption(*subcommand, option);
  }
  app.footer(
      "`ctxfuzz SUBCOMMAND --help` shows options and examples.\n"
      "Exit status: 0 clean, 1 findings, 2 bad usage or input, 3 inconclusive.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    const int status = app.exit(request, text);
    fmt::print("{}", text.str());
    return status;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (chosen.empty() && argv[1][0] != '-') {
      Words names;
      for (const Command& command : commands) names.push_back(command.name);
      return Fail("'{}' is not a command. {}", argv[1], Suggestion(argv[1], names));
    }
    return Fail("{}. See `ctxfuzz {}--help`", error.what(),
                chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    return Run(command, *app.get_subcommand(command.name));
  }
  if (*man || *completion) {
    fmt::print("{}", *man ? FormatManPage(commands, version) : FormatBashCompletion(commands));
    return 0;
  }
  fmt::print(stderr, "{}", app.help());
  return kErrorStatus;
}

}  // namespace

int RunCommandLine(const std::vector<Command>& commands, const std::string& version, int argc,
                   char** argv) {
  const Result<int> status =
      WithCheckedOutput([&] { return ParseAndRun(commands, version, argc, argv); });
  if (status.ok()) return *status;
  // Not fmt::print, which throws if standard error is broken too.
  std::fputs(fmt::format("ctxfuzz: {}\n", Printable(status.error().message)).c_str(), stderr);
  return kErrorStatus;
}

}  // namespace ctxfuzz
