#include "oracle/scheduler/state/policy.h"

#include <algorithm>

#include "base/text.h"
#include "oracle/scheduler/state/known_bugs.h"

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

// Its value `kBuggy` stands for the documented `kRight` together with a waiver. Any other lifts
// that.
template <auto kMember, auto kRight, KnownBug kBug, int kBuggy>
constexpr Field FieldWithWaiver(std::string_view name, std::string_view values) {
  return {name, values,
          [](const Policy& policy) {
            return policy.Waives(kBug) ? kBuggy : static_cast<int>(policy.*kMember);
          },
          [](Policy& policy, int value) {
            policy.*kMember = value == kBuggy ? kRight : static_cast<decltype(kRight)>(value);
            policy.waivers = (policy.waivers & ~Bit(kBug)) | (value == kBuggy ? Bit(kBug) : 0);
          }};
}

constexpr std::string_view kWaivers = "waivers";
constexpr std::string_view kOrders = "open arrival priority priority-when-queued";
constexpr std::string_view kMaybe = "open no yes";

constexpr Field kFields[] = {
    MakeField<&Policy::ties>("preempted_task", "open keeps-place loses-turn"),
    MakeField<&Policy::priority_change>("priority_change", "open goes-last others-go-last"),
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
    FieldWithWaiver<&Policy::set_while_boosted, Policy::SetWhileBoosted::kEndsBoost,
                    KnownBug::kInheritedPriorityNotSet, 4>(
        "set_while_boosted", "open recomputed ends-boost keeps-boost lost-if-equal"),
    MakeField<&Policy::extra_tick>("extra_tick", kMaybe),
    MakeField<&Policy::handler_gives_late>("handler_gives_late", kMaybe),
    MakeField<&Policy::lock_defers_ticks>("lock_defers_ticks", kMaybe),
    FieldWithWaiver<&Policy::unlock_reschedules, Policy::Maybe::kYes,
                    KnownBug::kUnlockMissesReschedule, 1>("unlock_reschedules", kMaybe),
    FieldWithWaiver<&Policy::release_reschedules, Policy::Maybe::kYes,
                    KnownBug::kReleaseMissesReschedule, 1>("release_reschedules", kMaybe),
    MakeField<&Policy::idle_frees_tasks>("idle_frees_tasks", kMaybe),
    MakeField<&Policy::equal_preempts>("equal_preempts", kMaybe),
    MakeField<&Policy::flags_clear>("flags_clear", "open after-all at-once"),
    MakeField<&Policy::queue_reset>("queue_reset", "open serves-senders discards-senders"),
    MakeField<&Policy::front_sender_overtakes>("front_sender_overtakes", kMaybe),
    MakeField<&Policy::flags_wake_late>("flags_wake_late", kMaybe),
};

struct PolicyProfile {
  std::string_view name;
  std::string_view base;
  std::string_view fields;
};

constexpr PolicyProfile kProfiles[] = {
    {"loose", "", ""},
    {"reference", "",
     "preempted_task=keeps-place priority_change=goes-last slice=exact delay_of_zero=returns "
     "suspend_waiting=after-wait resume_waiting=ignored semaphore_order=priority "
     "mutex_order=priority hand_off=direct inheritance=transitive boost_on_release=recomputed "
     "boost_on_timeout=recomputed set_while_boosted=recomputed extra_tick=no "
     "handler_gives_late=no lock_defers_ticks=no unlock_reschedules=yes release_reschedules=yes "
     "idle_frees_tasks=no equal_preempts=no flags_clear=after-all queue_reset=serves-senders "
     "front_sender_overtakes=no flags_wake_late=no"},
    {"freertos", "",
     "preempted_task=loses-turn slice=exact delay_of_zero=yields suspend_waiting=ends-wait "
     "resume_waiting=ignored semaphore_order=priority-when-queued "
     "mutex_order=priority-when-queued hand_off=retry inheritance=one-level "
     "boost_on_release=until-none-held boost_on_timeout=lowered-if-one-held "
     "set_while_boosted=keeps-boost extra_tick=no handler_gives_late=no lock_defers_ticks=yes "
     "unlock_reschedules=yes release_reschedules=yes idle_frees_tasks=yes equal_preempts=no "
     "flags_clear=after-all queue_reset=serves-senders front_sender_overtakes=no "
     "flags_wake_late=yes "
     "waivers=release-misses-reschedule,abort-outlives-wait,aborted-write-waits-again,"
     "timed-out-write-uses-old-space,late-wake-of-reader,poll-skips-clear-on-entry,abort-of-woken-"
     "task,"
     "boosted-task-queued-by-base,"
     "stale-reset-calls-back,switch-without-clrex,stream-wrapper-calls-itself,"
     "slice-ends-while-unpreemptible,affinity-misses-yield,idle-core-keeps-yield"},
    // The wrapper's osDelay(0) never reaches the kernel.
    {"freertos-cmsis", "freertos",
     "delay_of_zero=returns waivers=release-misses-reschedule,switch-without-clrex"},
    {"threadx", "",
     "preempted_task=keeps-place priority_change=others-go-last slice=exact delay_of_zero=returns "
     "suspend_waiting=after-wait resume_waiting=ignored semaphore_order=arrival "
     "mutex_order=priority hand_off=direct inheritance=one-level boost_on_release=recomputed "
     "boost_on_timeout=kept set_while_boosted=keeps-boost extra_tick=no handler_gives_late=no "
     "lock_defers_ticks=no unlock_reschedules=yes release_reschedules=yes idle_frees_tasks=no "
     "equal_preempts=no flags_clear=after-all queue_reset=discards-senders "
     "front_sender_overtakes=yes flags_wake_late=yes waivers=abort-misses-reschedule,"
     "switch-without-clrex,reset-keeps-fp-context,threshold-overtaken,"
     "abort-during-priority-change,"
     "prioritize-reads-empty-list,"
     "abort-races-flags-set,"
     "timer-started-during-tick,"
     "suspend-outlives-task,"
     "flags-set-resumes-twice,"
     "abort-during-flush,"
     "unlock-passes-over-waiter,"
     "abort-races-resume,handler-leaks-protection,stopped-task-waits,lowered-owner-keeps-priority"},
    // Whether osDelay(0) is an error differs between releases. It never yields.
    {"rtx5", "",
     "preempted_task=keeps-place priority_change=others-go-last delay_of_zero=returns "
     "suspend_waiting=ends-wait resume_waiting=ends-wait semaphore_order=priority "
     "mutex_order=priority hand_off=direct inheritance=one-level boost_on_release=recomputed "
     "boost_on_timeout=recomputed set_while_boosted=ends-boost extra_tick=no "
     "handler_gives_late=yes lock_defers_ticks=no unlock_reschedules=yes release_reschedules=yes "
     "idle_frees_tasks=no equal_preempts=no flags_clear=at-once queue_reset=serves-senders "
     "front_sender_overtakes=no flags_wake_late=yes "
     "waivers=unlock-misses-reschedule,inherited-priority-not-set,interrupted-join,receiver-woken-"
     "as-sender"},
};

Status SetWaivers(Policy& policy, std::string_view list) {
  const Words known = PolicyValues(kWaivers);
  KnownBugSet waivers = 0;
  for (const std::string& word : Split(Lowercase(list), ',')) {
    if (Trim(word).empty()) continue;
    const auto found = std::ranges::find(known, Trim(word));
    if (found == known.end())
      return Fail("'{}' is no known bug. Choose among: {}", Trim(word), Join(known, ", "));
    waivers |= KnownBugSet{1} << (found - known.begin());
  }
  policy.waivers = waivers;
  return Ok();
}

}  // namespace

Words KnownBugNames(KnownBugSet bugs) {
  Words names;
  for (size_t i = 0; i < kKnownBugNames.size(); ++i) {
    if ((bugs >> i & 1) != 0) names.emplace_back(kKnownBugNames[i]);
  }
  return names;
}

Result<Policy> FindPolicy(std::string_view name) {
  Words names;
  for (const PolicyProfile& profile : kProfiles) {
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
  if (Lowercase(field) == kWaivers) return SetWaivers(policy, value);
  Words names = {std::string(kWaivers)};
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

Words PolicyValues(std::string_view field) {
  if (field == kWaivers) return KnownBugNames(~KnownBugSet{0});
  const Field* known = std::ranges::find(kFields, field, &Field::name);
  return known == std::end(kFields) ? Words() : Split(known->values, ' ');
}

std::vector<std::pair<std::string, std::string>> PolicyFields(const Policy& policy) {
  // First, since some of the others lift a waiver.
  std::vector<std::pair<std::string, std::string>> fields = {
      {std::string(kWaivers), Join(KnownBugNames(policy.waivers), ", ")}};
  for (const Field& field : kFields) {
    fields.emplace_back(field.name, Split(field.values, ' ')[field.get(policy)]);
  }
  return fields;
}

}  // namespace ctxfuzz
