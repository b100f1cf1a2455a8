// Where the harness and the binding are in one image, and what they say about themselves.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "arch/registers.h"
#include "base/result.h"
#include "emu/debug/image.h"
#include "emu/machine.h"
#include "guest/harness/ctxfuzz_binding.h"
#include "oracle/scheduler/state/calls.h"

namespace ctxfuzz {

// In a user's own image, the function with this before a name takes the place of that one.
inline constexpr std::string_view kReplacementPrefix = "cf_replaces_";

// Functions are pointers, with their Thumb bit, and 0 when the image lacks them.
struct Guest {
  struct cf_binding binding;
  bool uses_fpu;

  std::array<uint32_t, kOpcodeLimit> from_task;
  std::array<uint32_t, kOpcodeLimit> from_handler;
  std::array<uint32_t, kMaxTasks> task_entries;
  uint32_t nothing;
  uint32_t started;
  uint32_t tick;
  uint32_t use_fpu;
  uint32_t core_reset;
  uint32_t core_interrupt;
  uint32_t line_handler;  // For the vector table of a user's own image.
  uint32_t work_float;
  uint32_t exclusive_begin;  // Of the instructions of cf_increment that run with the monitor open.
  uint32_t exclusive_end;

  AddressRange scheduler;  // The binding's scheduler_function.
  std::bitset<kOpcodeLimit> privileged_calls;

  uint32_t harness_base;
  uint32_t mailboxes;
  uint32_t first_task;
  uint32_t heap_break;
  uint32_t data_end;
  std::optional<Symbol> tick_counter;

  bool Offers(Opcode code) const { return from_task[Index(code)] != 0; }
  // The tick needs no function: a Cortex-M finds it in the vector table, under whatever name.
  bool OffersHandlers(Opcode code) const {
    return code == Opcode::kTick || from_handler[Index(code)] != 0;
  }

  int cores() const { return binding.cores > 1 ? static_cast<int>(binding.cores) : 1; }
  bool Has(ObjectKind kind, int index) const;
  FamilySet families() const;
  int priority_count() const;
  int priority_direction() const { return binding.most_urgent < binding.least_urgent ? -1 : 1; }
  // In the kernel's own numbers.
  int Priority(Urgency urgency) const {
    return binding.least_urgent + priority_direction() * static_cast<int>(urgency);
  }
  // As the binding takes it.
  uint32_t ArgumentOf(Parameter parameter, const Call& call) const;
  // Writes the arguments of `call` that the binding takes, and returns how many there are.
  // A handler's function takes no timeout.
  int PassArguments(const Call& call, bool from_handler, uint32_t* arguments) const;
  // What its function returned, in the oracle's terms.
  uint32_t Returned(Opcode code, uint32_t value) const;
};

// The error says what the binding lacks.
Result<Guest> FindGuest(const Image& image, bool preemptive);

// As its binding says. 1 if that cannot be read.
int CoresOf(const Image& image);

// The symbols that FindGuest looks for, which the link must keep.
std::vector<std::string> GuestSymbols();

}  // namespace ctxfuzz
