// What a proof is about: the linked code of a port, and what its contract asks of this build.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arch/memory_map.h"
#include "arch/registers.h"
#include "arch/target.h"

namespace ctxfuzz::proof {

// The first two are those of docs/reference/ports.md. The third is a kernel's own PendSV handler,
// which knows a task by the address of its control block.
enum class Contract : uint8_t { kCooperative, kPreemptive, kKernel };

struct Port {
  const Target* target = nullptr;
  Contract contract = Contract::kCooperative;
  bool uses_fpu = false;
  bool preserves_fpscr = false;  // Asked of a cooperative port.
  RegisterMask reserved = 0;     // By -ffixed-rN.
  bool arm_callers = false;
  bool thumb_callers = false;

  // Functions, with their Thumb bit. 0 for those that it lacks.
  uint32_t init = 0;
  uint32_t start = 0;
  uint32_t cooperative_switch = 0;
  uint32_t dispatch = 0;
  uint32_t select = 0;       // It sets `current`, unless there is a `next`.
  uint32_t stack_check = 0;  // It returns 0 if a task's stack has overflowed.
  uint32_t malloc = 0;
  uint32_t calloc = 0;

  // Variables of the kernel that name a task.
  uint32_t current = 0;
  uint32_t next = 0;
  bool may_idle = false;  // `next` is null while no task is ready.

  MemoryMap map;
  std::vector<AddressRange> own_data;
  // Up to four bytes of the image, as they are when the kernel starts.
  std::function<std::optional<uint32_t>(uint32_t address, uint32_t bytes)> image_value;
  // "port.S:14  pop {r4, pc}"
  std::function<std::string(uint32_t)> describe;

  bool allocates() const { return malloc != 0 || calloc != 0; }
};

}  // namespace ctxfuzz::proof
