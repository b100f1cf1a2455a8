#include "fuzz/kernel/run/guest.h"

#include <algorithm>
#include <cstring>

namespace ctxfuzz {
namespace {

static_assert(CF_TASKS == kMaxTasks && CF_SEMAPHORES == kSemaphores && CF_MUTEXES == kMutexes);

// An urgency is one byte.
constexpr int kMaxPriorities = 256;

// By CallKind.
constexpr struct {
  std::string_view from_task;
  std::string_view from_handler;
} kFunctions[kCallKinds] = {
    {"cf_work", ""},
    {"cf_create_task", ""},
    {"cf_exit", ""},
    {"cf_yield", ""},
    {"cf_suspend", ""},
    {"cf_resume", "cf_resume_from_isr"},
    {"cf_set_priority", ""},
    {"taskSwitchTo", ""},
    {"cf_delay", ""},
    {"cf_take", ""},
    {"cf_give", "cf_give_from_isr"},
    {"cf_mutex_lock", ""},
    {"cf_mutex_unlock", ""},
    {"cf_scheduler_lock", ""},
    {"cf_scheduler_unlock", ""},
    {"", "SysTick_Handler"},
};

constexpr std::string_view kRequired[] = {"cf_yield", "cf_delay", "cf_take", "cf_give_from_isr"};

// Each is of no use without the other.
constexpr std::pair<CallKind, CallKind> kPairs[] = {
    {CallKind::kSuspend, CallKind::kResume},
    {CallKind::kLockMutex, CallKind::kUnlockMutex},
    {CallKind::kLockScheduler, CallKind::kUnlockScheduler},
};

uint32_t Pointer(const Image& image, std::string_view name) {
  const Symbol* symbol = name.empty() ? nullptr : image.Find(name);
  return symbol == nullptr ? 0 : symbol->pointer();
}

// LTO may have renamed a static variable, as in "xTickCount.lto_priv.0".
std::optional<Symbol> FindVariable(const Image& image, std::string_view name) {
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.is_object && symbol.name.substr(0, symbol.name.find('.')) == name) return symbol;
  }
  return std::nullopt;
}

}  // namespace

int Guest::priority_count() const {
  return static_cast<int>(std::min<int64_t>(
      std::abs(int64_t{binding.most_urgent} - binding.least_urgent) + 1, kMaxPriorities));
}

int Guest::Priority(Urgency urgency) const {
  const int direction = binding.most_urgent < binding.least_urgent ? -1 : 1;
  return binding.least_urgent + direction * static_cast<int>(urgency);
}

std::string_view BindingFunction(CallKind kind) {
  return kFunctions[static_cast<int>(kind)].from_task;
}

std::vector<std::string> GuestSymbols() {
  std::vector<std::string> names = {"cf_binding", "cf_uses_fpu",  "cf_first_task",
                                    "cf_break",   "cf_compute",   "cf_work_float",
                                    "cf_nothing", "cf_increment", "cf_assertion_failed"};
  for (const auto& [from_task, from_handler] : kFunctions) {
    for (const std::string_view name : {from_task, from_handler}) {
      if (!name.empty()) names.emplace_back(name);
    }
  }
  return names;
}

Result<Guest> FindGuest(const Image& image, bool preemptive) {
  Guest guest{};
  const Symbol* binding = image.Find("cf_binding");
  const auto bytes = binding == nullptr ? std::span<const uint8_t>()
                                        : image.Bytes(binding->address, sizeof guest.binding);
  if (bytes.empty()) {
    return Fail("the binding does not define `const struct cf_binding cf_binding`");
  }
  std::memcpy(&guest.binding, bytes.data(), bytes.size());
  guest.binding.tick_counter[sizeof guest.binding.tick_counter - 1] = '\0';
  if (guest.binding.priority_bits > 8) return Fail("the binding's priority_bits is more than 8");
  for (const std::string_view name : kRequired) {
    if (preemptive && Pointer(image, name) == 0) {
      return Fail("the binding does not define {}, which every binding needs", name);
    }
  }
  for (int kind = 0; kind < kCallKinds; ++kind) {
    guest.from_task[kind] = Pointer(image, kFunctions[kind].from_task);
    guest.from_handler[kind] = Pointer(image, kFunctions[kind].from_handler);
  }
  // Only the reference kernel's is ours to call.
  if (preemptive) guest.from_task[static_cast<int>(CallKind::kSwitchTo)] = 0;
  for (const auto& [first, second] : kPairs) {
    if (guest.Offers(first) && !guest.Offers(second)) {
      return Fail("the binding defines {} but not {}", BindingFunction(first),
                  BindingFunction(second));
    }
  }
  for (int id = 0; id < kMaxTasks; ++id) {
    guest.task_entries[id] = Pointer(image, fmt::format("cf_task_{}", id));
  }
  guest.uses_fpu = image.Bytes(Pointer(image, "cf_uses_fpu"), 1)[0] != 0;
  guest.nothing = Pointer(image, "cf_nothing");
  guest.work_float = Pointer(image, "cf_work_float");
  guest.work_other_state = Pointer(image, "cf_work_other_state");
  guest.exclusive_begin = Pointer(image, "cf_exclusive_begin") & ~1U;
  guest.exclusive_end = Pointer(image, "cf_exclusive_end") & ~1U;
  guest.compute = Pointer(image, "cf_compute");
  guest.increment = Pointer(image, "cf_increment");
  guest.mailboxes = Pointer(image, "cf_mailboxes");
  guest.first_task = Pointer(image, "cf_first_task");
  guest.heap_break = Pointer(image, "cf_break");
  guest.tick_counter = FindVariable(image, guest.binding.tick_counter);
  if (guest.tick_counter && guest.tick_counter->size > sizeof(uint64_t)) guest.tick_counter.reset();
  return guest;
}

}  // namespace ctxfuzz
