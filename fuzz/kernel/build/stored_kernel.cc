#include "fuzz/kernel/build/stored_kernel.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "toolchain/screen.h"

namespace ctxfuzz {
namespace {

Result<KernelUnderTest> KernelFromJson(const Json& json) {
  KernelUnderTest kernel = {.name = JsonText(json, "name")};
  kernel.traits = {
      .preemptive = JsonFlag(json, "preemptive"),
      .reference = JsonFlag(json, "reference"),
      .preserve_fpscr = JsonFlag(json, "preserve_fpscr"),
      .priority_bits = static_cast<int>(std::min<uint64_t>(JsonNumber(json, "priority_bits"), 8))};
  kernel.traits.integer_only = JsonFlag(json, "integer_only");
  // A finding without this key was made with ticks that did not depend on SysTick.
  kernel.traits.ticks_regardless = !JsonFlag(json, "tick_needs_systick");
  kernel.traits.core_only = JsonFlag(json, "core_only");
  kernel.wheel = JsonFlag(json, "wheel");
  if (const Json& smp = JsonMember(json, "smp"); !smp.is_null()) {
    kernel.smp = {static_cast<int>(std::clamp<uint64_t>(JsonNumber(smp, "cores"), 2, kMaxCores)),
                  JsonFlag(smp, "one_priority")};
  }
  const auto port = std::ranges::find(kPreemptivePortNames, JsonText(json, "port"));
  if (port != kPreemptivePortNames.end())
    kernel.hardware = static_cast<Hardware>(port - kPreemptivePortNames.begin());
  kernel.abi_flags = JsonWords(json, "abi_flags");
  RETURN_IF_ERROR(ScreenFlags(kernel.abi_flags));
  kernel.traits.policy.name = JsonText(json, "policy_name");
  const Json& policy = JsonMember(json, "policy");
  for (const auto& [field, unused] : PolicyFields(Policy())) {
    const std::string value = JsonText(policy, field);
    // A field that is newer than the finding stays open, so the rule that was broken still holds.
    if (!value.empty()) RETURN_IF_ERROR(SetPolicyField(kernel.traits.policy, field, value));
  }
  if (const Json& monitors = JsonMember(json, "monitors"); !monitors.is_null()) {
    ASSIGN_OR_RETURN(kernel.traits.monitors, monitor::SetupFromJson(monitors));
  }
  for (const Json& hunk : JsonMember(json, "planted")) {
    kernel.planted.push_back(
        {JsonText(hunk, "file"), JsonWords(hunk, "before"), JsonWords(hunk, "after")});
  }
  return kernel;
}

// As with sources, the user's own file counts as it is now, unless the copy has been replaced.
Status LoadImage(const Path& folder, const Json& json, const ReplayOptions& options,
                 LoadedKernel& loaded) {
  if (!options.cc.empty())
    return Fail("this finding is of an image that ctxfuzz did not build, so --cc has no meaning");
  const Path original = JsonText(json, "path");
  ASSIGN_OR_RETURN(const std::string copy, ReadFile(folder / "image.elf"));
  const Result<std::string> now = ReadFile(original);
  const bool rebuilt =
      !options.stored && HexHash(copy) == JsonText(json, "hash") && now.ok() && *now != copy;
  if (rebuilt) {
    loaded.sources.notes = {fmt::format(
        "using {}, which has changed. --stored uses the copy in the finding", original.string())};
  }
  ASSIGN_OR_RETURN(const Target* target, FindTarget(JsonText(json, "target")));
  ASSIGN_OR_RETURN(const auto pins, ParsePins(JsonWords(json, "pin")));
  ASSIGN_OR_RETURN(const OwnImage image, LoadOwnImage(rebuilt ? original : folder / "image.elf",
                                                      target, {pins, JsonWords(json, "skip")}));
  loaded.kernel.image = image;
  loaded.kernel.traits.board = image.board;
  return Ok();
}

}  // namespace

Result<Json> StoreKernel(const KernelUnderTest& kernel,
                         const std::vector<const KernelBuild*>& builds, FindingFiles& files) {
  const KernelTraits& traits = kernel.traits;
  Json json = {{"name", kernel.name},
               {"preemptive", traits.preemptive},
               {"reference", traits.reference},
               {"preserve_fpscr", traits.preserve_fpscr},
               {"priority_bits", traits.priority_bits},
               {"integer_only", traits.integer_only},
               {"tick_needs_systick", !traits.ticks_regardless},
               {"abi_flags", kernel.abi_flags},
               {"policy_name", traits.policy.name}};
  for (const auto& [field, value] : PolicyFields(traits.policy)) json["policy"][field] = value;
  for (const Hunk& hunk : kernel.planted) {
    json["planted"].push_back(
        {{"file", hunk.file}, {"before", hunk.before}, {"after", hunk.after}});
  }
  if (kernel.wheel) json["wheel"] = true;
  if (kernel.smp)
    json["smp"] = {{"cores", kernel.smp->cores}, {"one_priority", kernel.smp->one_priority}};
  if (kernel.hardware != Hardware::kPlain)
    json["port"] = kPreemptivePortNames[static_cast<int>(kernel.hardware)];
  if (const std::optional<OwnImage>& image = kernel.image) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(image->path));
    json["image"] = {{"path", image->path.string()},
                     {"hash", HexHash(bytes)},
                     {"target", image->target->name},
                     {"pin", FormatPins(image->board->settings.pins)},
                     {"skip", image->board->settings.skips}};
  }
  if (traits.core_only) json["core_only"] = true;
  if (traits.monitors) json["monitors"] = monitor::SetupToJson(*traits.monitors);
  if (kernel.own.units.empty()) return json;
  std::vector<std::vector<Path>> dependencies;
  for (const KernelBuild* build : builds) {
    std::ranges::copy(build->artifact.dependencies, std::back_inserter(dependencies));
  }
  ASSIGN_OR_RETURN(json["recipe"], StoreRecipe(kernel.own, dependencies, files));
  return json;
}

Result<LoadedKernel> LoadKernel(const Path& folder, const Json& json,
                                const ReplayOptions& options) {
  LoadedKernel loaded;
  ASSIGN_OR_RETURN(loaded.kernel, KernelFromJson(json));
  if (const Json& image = JsonMember(json, "image"); !image.is_null()) {
    RETURN_IF_ERROR(LoadImage(folder, image, options, loaded));
    return loaded;
  }
  const Json& recipe = JsonMember(json, "recipe");
  if (recipe.is_null() && loaded.kernel.is_built_in()) return loaded;
  ASSIGN_OR_RETURN(loaded.sources, LoadRecipe(folder, recipe, options));
  loaded.kernel.own = loaded.sources.recipe;
  return loaded;
}

}  // namespace ctxfuzz
