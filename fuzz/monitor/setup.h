// The models that watch a run on the emulator, and what each of their events means there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fuzz/monitor/load.h"
#include "reports/json.h"

namespace ctxfuzz::monitor {

struct Setup {
  std::vector<ModelFile> files;
  Words settings;  // "limit=400"
  Words mappings;  // "sched_waking=wake". They win over a model's own.
  std::vector<Model> models;

  // For each event that the models name, the emulator's events that it stands for.
  std::map<std::string, Words> meanings;
  // In "enter:NAME" and "exit:NAME".
  Words functions;
  // Whether a model of the user's names a function, which must then not be inlined.
  bool forbids_inlining = false;
};

// An error if a model names an event or a variable that the emulator does not give.
Result<std::shared_ptr<const Setup>> MakeSetup(std::vector<ModelFile> files, Words settings,
                                               Words mappings);

// For a finding's folder: all that a replay needs.
Json SetupToJson(const Setup& setup);
Result<std::shared_ptr<const Setup>> SetupFromJson(const Json& json);

}  // namespace ctxfuzz::monitor
