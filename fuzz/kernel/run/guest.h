// Where the harness and the binding are in one image, and what they say about themselves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "arch/registers.h"
#include "base/result.h"
#include "emu/debug/image.h"
#include "emu/machine.h"
#include "guest/harness/ctxfuzz_binding.h"
#include "oracle/scheduler/state/calls.h"

namespace ctxfuzz {

// Functions are pointers, with their Thumb bit, and 0 when the image lacks them.
struct Guest {
  struct cf_binding binding;
  bool uses_fpu;

  std::array<uint32_t, kCallKinds> from_task;
  std::array<uint32_t, kCallKinds> from_handler;
  std::array<uint32_t, kMaxTasks> task_entries;
  uint32_t nothing;
  uint32_t work_float;
  uint32_t work_other_state;
  uint32_t compute;
  uint32_t increment;
  uint32_t exclusive_begin;  // Of the instructions in it that run with the monitor open.
  uint32_t exclusive_end;

  uint32_t mailboxes;
  uint32_t first_task;
  uint32_t heap_break;
  std::optional<Symbol> tick_counter;

  bool Offers(CallKind kind) const { return from_task[static_cast<int>(kind)] != 0; }
  int priority_count() const;
  // In the kernel's own numbers.
  int Priority(Urgency urgency) const;
};

// The error says what the binding lacks.
Result<Guest> FindGuest(const Image& image, bool preemptive);

// The symbols that FindGuest looks for, which the link must keep.
std::vector<std::string> GuestSymbols();

// The binding's function for a call from a task, such as "cf_take". Empty if it has none.
std::string_view BindingFunction(CallKind kind);

}  // namespace ctxfuzz
