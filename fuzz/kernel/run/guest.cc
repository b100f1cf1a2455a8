#include "fuzz/kernel/run/guest.h"

#include <algorithm>
#include <cstring>

#include "base/spelling.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

static_assert(CF_TASKS == kMaxTasks && CF_SEMAPHORES == kOrdinaryObjects);
static_assert(CF_MUTEXES == kOrdinaryObjects);
static_assert(CF_BOUNDED_SEMAPHORE == kBoundedSemaphore &&
              CF_BOUNDED_SEMAPHORE_LIMIT == kBoundedSemaphoreLimit &&
              CF_RECURSIVE_MUTEX == kRecursiveMutex &&
              CF_MUTEX_WITHOUT_INHERITANCE == kMutexWithoutInheritance);
static_assert(CF_QUEUES == kQueues && CF_QUEUE_LENGTH(0) == kQueueLengths[0] &&
              CF_QUEUE_LENGTH(1) == kQueueLengths[1] && CF_QUEUE_LENGTH(2) == kQueueLengths[2]);
static_assert(CF_FLAG_GROUPS == kFlagGroups && CF_WAIT_FOR_ALL == kWaitForAll &&
              CF_CLEAR_ON_EXIT == kClearOnExit && CF_TIMERS == kTimers);
static_assert(CF_BLOCKS == kBlocks && CF_BLOCKS_IN_POOL == kBlocksInPool &&
              CF_WHOLE_POOL == kWholePool);
static_assert(CF_STREAMS == kStreams && CF_STREAM_SIZE(0) == kStreamSizes[0] &&
              CF_STREAM_SIZE(1) == kStreamSizes[1]);
static_assert(CF_OF_SEMAPHORES == 1 << static_cast<int>(ObjectKind::kSemaphore) &&
              CF_OF_FLAGS == 1 << static_cast<int>(ObjectKind::kFlags) &&
              CF_OF_POOLS == 3 << static_cast<int>(ObjectKind::kBlockPool));

// An urgency is one byte.
constexpr int kMaxPriorities = 256;

constexpr std::string_view kRequired[] = {"cf_yield", "cf_delay", "cf_take", "cf_give_from_isr"};

uint32_t Pointer(const Image& image, std::string_view name) {
  const Symbol* symbol = name.empty() ? nullptr : image.Find(name);
  return symbol == nullptr ? 0 : symbol->pointer();
}

// LTO may have renamed a static variable, as in "xTickCount.lto_priv.0".
std::optional<Symbol> FindVariable(const Image& image, std::string_view name) {
  for (const Symbol& symbol : image.symbols()) {
    // GCC at -O0 gives a static no type.
    const bool variable = !symbol.is_function && symbol.size != 0;
    if (variable && symbol.name.substr(0, symbol.name.find('.')) == name) return symbol;
  }
  return std::nullopt;
}

// Assembly often gives a function no size. Then it reaches to the next.
AddressRange ExtentOf(const Image& image, const Symbol& function) {
  const auto next = std::ranges::find_if(image.symbols(), [&](const Symbol& symbol) {
    return symbol.is_function && symbol.address > function.address;
  });
  const bool unsized = function.size == 0 && next != image.symbols().end();
  return {function.address, unsized ? next->address - function.address : function.size};
}

Status ReadBinding(const Image& image, struct cf_binding& binding) {
  const Symbol* symbol = image.Find("cf_binding");
  const auto bytes =
      symbol == nullptr
          ? std::span<const uint8_t>()
          : image.Bytes(symbol->address, std::min<size_t>(symbol->size, sizeof binding));
  if (bytes.empty())
    return Fail("the binding does not define `const struct cf_binding cf_binding`");
  // The fields that a binding from an older header lacks stay 0.
  std::memcpy(&binding, bytes.data(), bytes.size());
  for (const std::span<char> text :
       {std::span<char>(binding.tick_counter), std::span<char>(binding.scheduler_function),
        std::span<char>(binding.privileged_calls)})
    text.back() = '\0';
  if (binding.priority_bits > 8) return Fail("the binding's priority_bits is more than 8");
  if (binding.message_overhead > 8) return Fail("the binding's message_overhead is more than 8");
  if (binding.mpu_regions > 16) return Fail("the binding's mpu_regions is more than 16");
  if (binding.gic_distributor == 0) return Ok();
  if (binding.gic_cpu_interface == 0)
    return Fail("the binding has a gic_distributor and no gic_cpu_interface");
  if (!image.map().IsFree({binding.gic_distributor, 0x1000}) ||
      !image.map().IsFree({binding.gic_cpu_interface, 0x100})) {
    return Fail("the GIC at {:#010x} would lie in the image's memory. Give it another address",
                binding.gic_distributor);
  }
  return Ok();
}

Status ReadPrivilegedCalls(Guest& guest) {
  Words names;
  for (const Operation& operation : kOperations) names.emplace_back(operation.from_task);
  for (std::string name : Split(guest.binding.privileged_calls, ' ')) {
    if (name == "cf_create") name = OperationOf(Opcode::kCreate).from_task;
    const auto operation = std::ranges::find(kOperations, name, &Operation::from_task);
    if (operation == std::end(kOperations)) {
      return Fail("the binding's privileged_calls has {}, which no task calls. The nearest is {}",
                  name, Nearest(name, names));
    }
    if (!name.empty()) guest.privileged_calls.set(Index(operation->code));
  }
  return Ok();
}

Status FindCores(const Image& image, Guest& guest) {
  const struct cf_binding& binding = guest.binding;
  for (const Operation& operation : kOperations) {
    if (IsCheckedOn(guest.cores(), operation.code)) continue;
    guest.from_task[Index(operation.code)] = guest.from_handler[Index(operation.code)] = 0;
  }
  if (guest.cores() == 1) return Ok();
  if (binding.cores > kMaxCores)
    return Fail("the kernel is built for {} cores, and ctxfuzz runs at most {}", binding.cores,
                kMaxCores);
  if (binding.never_preempts != 0 || binding.isolates_tasks != 0) {
    return Fail("on several cores, ctxfuzz runs only a kernel that preempts and uses no MPU");
  }
  guest.core_reset = Pointer(image, "cf_core_reset");
  guest.core_interrupt = Pointer(image, "cf_core_interrupt");
  if (guest.core_reset == 0 || Pointer(image, "cf_start_core") == 0) {
    return Fail(
        "a binding for several cores must define cf_start_core and call cf_release_cores, and be "
        "built by ctxfuzz for a Cortex-M or an ARMv7 core");
  }
  return Ok();
}

}  // namespace

int CoresOf(const Image& image) {
  Guest guest{};
  return ReadBinding(image, guest.binding).ok() ? guest.cores() : 1;
}

int Guest::priority_count() const {
  return static_cast<int>(std::min<int64_t>(
      std::abs(int64_t{binding.most_urgent} - binding.least_urgent) + 1, kMaxPriorities));
}

bool Guest::Has(ObjectKind kind, int index) const {
  if (index < kOrdinaryObjects) return true;
  if (kind == ObjectKind::kSemaphore) return binding.bounded_semaphore != 0;
  return (index == kRecursiveMutex ? binding.recursive_mutex : binding.mutex_without_inheritance) !=
         0;
}

FamilySet Guest::families() const {
  FamilySet families = 0;
  for (const Operation& operation : kOperations) {
    if (Offers(operation.code)) families |= Bit(operation.family);
  }
  return families;
}

uint32_t Guest::ArgumentOf(Parameter parameter, const Call& call) const {
  const CallField field = RowOf(parameter).field;
  if (field == CallField::kUrgency) return Priority(call.urgency);
  return field == CallField::kTicks && call.ticks == kForever ? CF_FOREVER : call.Get(field);
}

int Guest::PassArguments(const Call& call, bool from_handler, uint32_t* arguments) const {
  int count = 0;
  for (const Parameter parameter : OperationOf(call.code).parameters) {
    if (RowOf(parameter).passed && !(from_handler && parameter == Parameter::kTimeout))
      arguments[count++] = ArgumentOf(parameter, call);
  }
  return count;
}

uint32_t Guest::Returned(Opcode code, uint32_t value) const {
  if (OperationOf(code).returns != Returns::kUrgency) return value;
  return (value - binding.least_urgent) * priority_direction();
}

std::vector<std::string> GuestSymbols() {
  std::vector<std::string> names = {
      "cf_binding",       "cf_uses_fpu", "cf_first_task",           "cf_break",
      "cf_work_float",    "cf_nothing",  "cf_assertion_failed",     "cf_started",
      "cf_tick",          "cf_use_fpu",  "cf_create_isolated_task", "cf_start_core",
      "cf_core_interrupt"};
  for (const Operation& operation : kOperations) {
    for (const std::string_view name : {operation.from_task, operation.from_handler}) {
      if (!name.empty()) names.emplace_back(name);
    }
  }
  return names;
}

Result<Guest> FindGuest(const Image& image, bool preemptive) {
  Guest guest{};
  RETURN_IF_ERROR(ReadBinding(image, guest.binding));
  RETURN_IF_ERROR(ReadPrivilegedCalls(guest));
  for (const std::string_view name : kRequired) {
    if (preemptive && Pointer(image, name) == 0) {
      return Fail("the binding does not define {}, which every binding needs", name);
    }
  }
  for (const Operation& operation : kOperations) {
    guest.from_task[Index(operation.code)] = Pointer(image, operation.from_task);
    guest.from_handler[Index(operation.code)] = Pointer(image, operation.from_handler);
  }
  guest.tick = Pointer(image, "cf_tick");
  if (guest.tick != 0) guest.from_handler[Index(Opcode::kTick)] = guest.tick;
  if (guest.binding.isolates_tasks != 0) {
    guest.from_task[Index(Opcode::kCreate)] = Pointer(image, "cf_create_isolated_task");
    // A Cortex-M's monitor needs no help from a port, and the counter is no task's own memory.
    guest.from_task[Index(Opcode::kIncrement)] = 0;
  }
  RETURN_IF_ERROR(FindCores(image, guest));
  // Only the cooperative reference kernel's is ours to call.
  if (preemptive) guest.from_task[Index(Opcode::kSwitchTo)] = 0;
  for (const Operation& operation : kOperations) {
    if (guest.Offers(operation.code) && !guest.Offers(operation.undone_by)) {
      return Fail("the binding defines {} but not {}", operation.from_task,
                  OperationOf(operation.undone_by).from_task);
    }
  }
  for (int id = 0; id < kMaxTasks; ++id) {
    guest.task_entries[id] = Pointer(image, fmt::format("cf_task_{}", id));
  }
  guest.uses_fpu =
      image.Bytes(Pointer(image, "cf_uses_fpu"), 1)[0] != 0 && guest.binding.integer_only == 0;
  guest.use_fpu = guest.uses_fpu ? Pointer(image, "cf_use_fpu") : 0;
  guest.line_handler = Pointer(image, "cf_line_handler");
  guest.nothing = Pointer(image, "cf_nothing");
  guest.started = Pointer(image, "cf_started");
  guest.work_float = Pointer(image, "cf_work_float");
  guest.exclusive_begin = Pointer(image, "cf_exclusive_begin") & ~1U;
  guest.exclusive_end = Pointer(image, "cf_exclusive_end") & ~1U;
  guest.mailboxes = Pointer(image, "cf_mailboxes");
  guest.first_task = Pointer(image, "cf_first_task");
  guest.heap_break = Pointer(image, "cf_break");
  guest.harness_base = guest.mailboxes - (CF_MAILBOXES_BASE - CF_HARNESS_BASE);
  const Symbol* end_of_data = image.Find("cf_end_of_data");
  guest.data_end = end_of_data != nullptr ? end_of_data->address : image.data_end();
  if (const std::string_view name = guest.binding.scheduler_function; !name.empty()) {
    const Symbol* function = image.Find(name);
    if (function == nullptr)
      return Fail("the image lacks {}, the binding's scheduler_function", name);
    guest.scheduler = ExtentOf(image, *function);
  }
  guest.tick_counter = FindVariable(image, guest.binding.tick_counter);
  if (guest.tick_counter && guest.tick_counter->size > sizeof(uint64_t)) guest.tick_counter.reset();
  return guest;
}

}  // namespace ctxfuzz
