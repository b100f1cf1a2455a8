#include "fuzz/sequences/stored_subject.h"

#include <nlohmann/json.hpp>

#include "toolchain/screen.h"

namespace ctxfuzz {
namespace {

Result<Subject> SubjectFromJson(const Json& json) {
  Subject subject = {.name = JsonText(json, "name")};
  subject.traits = {
      .preemptive = JsonFlag(json, "preemptive"),
      .reference = JsonFlag(json, "reference"),
      .preserve_fpscr = JsonFlag(json, "preserve_fpscr"),
      .priority_bits = static_cast<int>(std::min<uint64_t>(JsonNumber(json, "priority_bits"), 8))};
  subject.traits.integer_only = JsonFlag(json, "integer_only");
  // A finding without this key was made with ticks that did not depend on SysTick.
  subject.traits.ticks_regardless = !JsonFlag(json, "tick_needs_systick");
  subject.abi_flags = JsonWords(json, "abi_flags");
  RETURN_IF_ERROR(ScreenFlags(subject.abi_flags));
  subject.traits.policy.name = JsonText(json, "policy_name");
  const Json& policy = JsonMember(json, "policy");
  for (const auto& [field, unused] : PolicyFields(Policy())) {
    const std::string value = JsonText(policy, field);
    // A field that is newer than the finding stays open, so the rule that was broken still holds.
    if (!value.empty()) RETURN_IF_ERROR(SetPolicyField(subject.traits.policy, field, value));
  }
  if (const Json& monitors = JsonMember(json, "monitors"); !monitors.is_null()) {
    ASSIGN_OR_RETURN(subject.traits.monitors, monitor::SetupFromJson(monitors));
  }
  for (const Json& hunk : JsonMember(json, "planted")) {
    subject.planted.push_back(
        {JsonText(hunk, "file"), JsonWords(hunk, "before"), JsonWords(hunk, "after")});
  }
  return subject;
}

}  // namespace

Result<Json> StoreSubject(const Subject& subject, const std::vector<const SubjectBuild*>& builds,
                          FindingFiles& files) {
  const KernelTraits& traits = subject.traits;
  Json json = {{"name", subject.name},
               {"preemptive", traits.preemptive},
               {"reference", traits.reference},
               {"preserve_fpscr", traits.preserve_fpscr},
               {"priority_bits", traits.priority_bits},
               {"integer_only", traits.integer_only},
               {"tick_needs_systick", !traits.ticks_regardless},
               {"abi_flags", subject.abi_flags},
               {"policy_name", traits.policy.name}};
  for (const auto& [field, value] : PolicyFields(traits.policy)) json["policy"][field] = value;
  for (const Hunk& hunk : subject.planted) {
    json["planted"].push_back(
        {{"file", hunk.file}, {"before", hunk.before}, {"after", hunk.after}});
  }
  if (traits.monitors) json["monitors"] = monitor::SetupToJson(*traits.monitors);
  if (subject.own.units.empty()) return json;
  std::vector<std::vector<Path>> dependencies;
  for (const SubjectBuild* build : builds) {
    std::ranges::copy(build->artifact.dependencies, std::back_inserter(dependencies));
  }
  ASSIGN_OR_RETURN(json["recipe"], StoreRecipe(subject.own, dependencies, files));
  return json;
}

Result<LoadedSubject> LoadSubject(const Path& folder, const Json& json,
                                  const ReplayOptions& options) {
  LoadedSubject loaded;
  ASSIGN_OR_RETURN(loaded.subject, SubjectFromJson(json));
  const Json& recipe = JsonMember(json, "recipe");
  if (recipe.is_null() && loaded.subject.traits.reference) return loaded;
  ASSIGN_OR_RETURN(loaded.sources, LoadRecipe(folder, recipe, options));
  loaded.subject.own = loaded.sources.recipe;
  return loaded;
}

}  // namespace ctxfuzz
