#include "fuzz/monitor/setup.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/spelling.h"
#include "fuzz/monitor/signals.h"
#include "oracle/monitor/monitor.h"

namespace ctxfuzz::monitor {
namespace {

// Workers report transitions through shared memory of a fixed size.
Status CheckSize(const Monitor& monitor) {
  if (monitor.transition_count() <= kMaxLiveTransitions) return Ok();
  return Fail("the models of one run may have at most {} transitions",
              WithCommas(kMaxLiveTransitions));
}

Status AddMeaning(const Model& model, const std::string& event, Setup& setup) {
  Words meaning;
  for (const std::string& mapping : setup.mappings) {
    if (mapping.starts_with(event + "=")) meaning.push_back(mapping.substr(event.size() + 1));
  }
  if (meaning.empty()) meaning = {model.aliases.contains(event) ? model.aliases.at(event) : event};
  const Words known(std::begin(kSignalNames), std::end(kSignalNames));
  for (const std::string& signal : meaning) {
    if (signal.starts_with(kEnter) || signal.starts_with(kExit)) {
      Intern(setup.functions, signal.substr(signal.find(':') + 1));
      setup.forbids_inlining = setup.forbids_inlining || !HasWord(BuiltInModels(), model.name);
    } else if (!HasWord(known, signal)) {
      return Fail(
          "{0}: the emulator has no event '{1}'. Say what it means with --event {2}=EVENT "
          "or --event {2}=enter:FUNCTION. {3}",
          model.name, signal, event, Suggestion(signal, known));
    }
  }
  if (setup.meanings.emplace(event, meaning).first->second == meaning) return Ok();
  return Fail("{}: another model means something else by '{}'. Rename it", model.name, event);
}

}  // namespace

Result<std::shared_ptr<const Setup>> MakeSetup(std::vector<ModelFile> files, Words settings,
                                               Words mappings) {
  Setup setup = {std::move(files), std::move(settings), std::move(mappings)};
  ASSIGN_OR_RETURN(const ModelOptions options, ReadModelOptions(setup.settings, false));
  ASSIGN_OR_RETURN(setup.models, CompileModels(setup.files, options));
  RETURN_IF_ERROR(CheckSize(Monitor(setup.models)));
  const Words values(std::begin(kValueNames), std::end(kValueNames));
  for (const Model& model : setup.models) {
    const Monitor monitor({&model, 1});
    for (const std::string& event : monitor.events())
      RETURN_IF_ERROR(AddMeaning(model, event, setup));
    for (const std::string& value : monitor.value_names()) {
      if (HasWord(values, value)) continue;
      return Fail("{}: the emulator has no variable '{}'. {}", model.name, value,
                  Suggestion(value, values));
    }
  }
  for (const std::string& mapping : setup.mappings) {
    if (Contains(mapping, "=") && setup.meanings.contains(Split(mapping, '=')[0])) continue;
    return Fail("--event takes NAME=EVENT, where a model has NAME, not '{}'", mapping);
  }
  return std::make_shared<const Setup>(std::move(setup));
}

Json SetupToJson(const Setup& setup) {
  Json json = {{"settings", setup.settings}, {"mappings", setup.mappings}};
  for (const ModelFile& file : setup.files) {
    json["files"].push_back({{"name", Path(file.path).filename().string()}, {"text", file.text}});
  }
  return json;
}

Result<std::shared_ptr<const Setup>> SetupFromJson(const Json& json) {
  std::vector<ModelFile> files;
  for (const Json& file : JsonMember(json, "files")) {
    files.push_back({JsonText(file, "name"), JsonText(file, "text")});
  }
  return MakeSetup(std::move(files), JsonWords(json, "settings"), JsonWords(json, "mappings"));
}

}  // namespace ctxfuzz::monitor
