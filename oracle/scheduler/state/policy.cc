#include "oracle/scheduler/state/policy.h"

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz {
namespace {

struct Field {
  std::string_view name;
  std::string_view values;  // In the order of the enum.
  int (*get)(const Policy&);
  void (*set)(Policy&, int);
};

template <auto kMember>
constexpr Field MakeField(std::string_view name, std::string_view values) {
  return {name, values, [](const Policy& policy) { return static_cast<int>(policy.*kMember); },
          [](Policy& policy, int value) {
            policy.*kMember = static_cast<std::remove_cvref_t<decltype(policy.*kMember)>>(value);
          }};
}

constexpr std::string_view kOrders = "open arrival priority priority-when-queued";
constexpr std::string_view kMaybe = "open no yes";

constexpr Field kFields[] = {
    MakeField<&Policy::ties>("preempted_task", "open keeps-place loses-turn"),
    MakeField<&Policy::priority_change>("priority_change", "open goes-last"),
    MakeField<&Policy::slice>("slice", "at-most exact"),
    MakeField<&Policy::delay_of_zero>("delay_of_zero", "open yields returns fails"),
    MakeField<&Policy::suspend_waiting>("suspend_waiting", "open ends-wait after-wait"),
    MakeField<&Policy::resume_waiting>("resume_waiting", "open ignored ends-wait"),
    MakeField<&Policy::semaphore_order>("semaphore_order", kOrders),
    MakeField<&Policy::mutex_order>("mutex_order", kOrders),
    MakeField<&Policy::hand_off>("hand_off", "open direct retry"),
    MakeField<&Policy::inheritance>("inheritance", "open one-level transitive"),
    MakeField<&Policy::boost_on_release>("boost_on_release", "open recomputed until-none-held"),
    MakeField<&Policy::boost_on_timeout>("boost_on_timeout",
                                         "open recomputed kept lowered-if-one-held"),
    MakeField<&Policy::set_while_boosted>("set_while_boosted", "open recomputed lost-if-equal"),
    MakeField<&Policy::extra_tick>("extra_tick", kMaybe),
    MakeField<&Policy::handler_gives_late>("handler_gives_late", kMaybe),
    MakeField<&Policy::lock_defers_ticks>("lock_defers_ticks", kMaybe),
    MakeField<&Policy::unlock_reschedules>("unlock_reschedules", kMaybe),
    MakeField<&Policy::release_reschedules>("release_reschedules", kMaybe),
    MakeField<&Policy::idle_frees_tasks>("idle_frees_tasks", kMaybe),
};

struct Profile {
  std::string_view name;
  std::string_view base;
  std::string_view fields;
};

constexpr Profile kProfiles[] = {
    {"loose", "", ""},
    {"reference", "",
     "preempted_task=keeps-place priority_change=goes-last slice=exact delay_of_zero=returns "
     "suspend_waiting=after-wait resume_waiting=ignored semaphore_order=priority "
     "mutex_order=priority hand_off=direct inheritance=transitive boost_on_release=recomputed "
     "boost_on_timeout=recomputed set_while_boosted=recomputed extra_tick=no "
     "handler_gives_late=no lock_defers_ticks=no unlock_reschedules=yes release_reschedules=yes "
     "idle_frees_tasks=no"},
    {"freertos", "",
     "preempted_task=loses-turn slice=exact delay_of_zero=yields suspend_waiting=ends-wait "
     "resume_waiting=ignored semaphore_order=priority-when-queued "
     "mutex_order=priority-when-queued hand_off=retry inheritance=one-level "
     "boost_on_release=until-none-held boost_on_timeout=lowered-if-one-held extra_tick=no "
     "handler_gives_late=no lock_defers_ticks=yes unlock_reschedules=yes release_reschedules=no "
     "idle_frees_tasks=yes"},
    // The wrapper's osDelay(0) never reaches the kernel.
    {"freertos-cmsis", "freertos", "delay_of_zero=returns"},
    {"threadx", "",
     "preempted_task=keeps-place slice=exact delay_of_zero=returns suspend_waiting=after-wait "
     "resume_waiting=ignored semaphore_order=arrival mutex_order=priority hand_off=direct "
     "inheritance=one-level boost_on_release=recomputed boost_on_timeout=kept extra_tick=no "
     "handler_gives_late=no lock_defers_ticks=no unlock_reschedules=yes release_reschedules=yes "
     "idle_frees_tasks=no"},
    // Whether osDelay(0) is an error differs between releases. It never yields.
    {"rtx5", "",
     "preempted_task=keeps-place delay_of_zero=returns suspend_waiting=ends-wait "
     "resume_waiting=ends-wait semaphore_order=priority mutex_order=priority hand_off=direct "
     "inheritance=one-level boost_on_release=recomputed boost_on_timeout=recomputed "
     "set_while_boosted=lost-if-equal extra_tick=no handler_gives_late=yes lock_defers_ticks=no "
     "unlock_reschedules=no release_reschedules=yes idle_frees_tasks=no"},
};

}  // namespace

Result<Policy> FindPolicy(std::string_view name) {
  Words names;
  for (const Profile& profile : kProfiles) {
    names.emplace_back(profile.name);
    if (profile.name != Lowercase(name)) continue;
    Policy policy = profile.base.empty() ? Policy() : *FindPolicy(profile.base);
    policy.name = profile.name;
    const Words settings = *SplitWords(profile.fields);
    for (const std::string& setting : settings) {
      const Words parts = Split(setting, '=');
      CHECK(SetPolicyField(policy, parts[0], parts[1]).ok());
    }
    return policy;
  }
  return Fail("unknown policy '{}'. Choose one of: {}", name, Join(names, ", "));
}

Status SetPolicyField(Policy& policy, std::string_view field, std::string_view value) {
  Words names;
  for (const Field& known : kFields) {
    names.emplace_back(known.name);
    if (known.name != Lowercase(field)) continue;
    const Words values = Split(known.values, ' ');
    const auto found = std::ranges::find(values, Lowercase(value));
    if (found == values.end()) {
      return Fail("{} cannot be '{}'. Choose one of: {}", field, value, Join(values, ", "));
    }
    known.set(policy, static_cast<int>(found - values.begin()));
    return Ok();
  }
  return Fail("a policy has no field '{}'. It has: {}", field, Join(names, ", "));
}

Words ToleratedBugs(const Policy& policy) {
  Words bugs;
  if (policy.release_reschedules == Policy::Maybe::kNo) {
    bugs.emplace_back("unlocking a mutex can miss a reschedule (release_reschedules)");
  }
  if (policy.unlock_reschedules == Policy::Maybe::kNo) {
    bugs.emplace_back("unlocking the scheduler does not reschedule (unlock_reschedules)");
  }
  if (policy.set_while_boosted == Policy::SetWhileBoosted::kLostIfEqual) {
    bugs.emplace_back(
        "setting a task to the priority that it inherits is lost (set_while_boosted)");
  }
  return bugs;
}

Words PolicyValues(std::string_view field) {
  const Field* known = std::ranges::find(kFields, field, &Field::name);
  return known == std::end(kFields) ? Words() : Split(known->values, ' ');
}

std::vector<std::pair<std::string, std::string>> PolicyFields(const Policy& policy) {
  std::vector<std::pair<std::string, std::string>> fields;
  for (const Field& field : kFields) {
    fields.emplace_back(field.name, Split(field.values, ' ')[field.get(policy)]);
  }
  return fields;
}

}  // namespace ctxfuzz
