#include "fuzz/kernel/build/firmware/binding_parts.h"

#include <algorithm>

#include "guest/harness/ctxfuzz_binding.h"

namespace ctxfuzz {
namespace {

constexpr std::pair<uint32_t, std::string_view> kBindingParts[] = {
    {CF_PART_QUEUE, "queues"},
    {CF_PART_FLAGS, "event flags"},
    {CF_PART_NOTIFY, "notifications"},
    {CF_PART_TIMER, "timers"},
    {CF_PART_POOL, "the block pool"},
    {CF_PART_BYTE_POOL, "the byte pool"},
    {CF_PART_STREAM, "streams"},
    {CF_PART_TASKS, "more operations on tasks and time"},
    {CF_PART_OBJECTS, "more operations on semaphores and mutexes"}};

// What the harness, the compiler's runtime or the C library gives a binding.
bool NeedsNoFile(const std::string& name) {
  const bool of_harness = name.starts_with("cf_") && !name.starts_with("cf_heap_");
  return of_harness || name.starts_with("__") || name.starts_with("mem") || name == "malloc" ||
         name == "free";
}

struct Trial {
  Unit unit;
  ObjectSymbols symbols;
  std::string problem;
};

}  // namespace

Words PartFlags(uint32_t parts) { return {"-UCF_PARTS", fmt::format("-DCF_PARTS={:#x}", parts)}; }

Status AddBindingParts(const SymbolProbe& probe, std::span<const ObjectSymbols> firmware,
                       Unit& binding, ObjectSymbols& symbols, Ledger& ledger) {
  const auto attempt = [&](uint32_t parts) -> Result<Trial> {
    Trial trial = {binding};
    trial.unit.flags.back() = PartFlags(parts).back();
    ASSIGN_OR_RETURN(const Artifact object, probe(trial.unit, trial.symbols));
    if (!object.built()) trial.problem = object.Reason();
    for (const std::string& name : trial.symbols.needed) {
      const auto defines = [&](const ObjectSymbols& file) { return file.Defines(name); };
      if (!symbols.needed.contains(name) && !NeedsNoFile(name) &&
          std::ranges::none_of(firmware, defines))
        trial.problem = name.starts_with("cf_heap_") ? "the firmware has no heap_4.c"
                                                     : "no file defines " + name;
    }
    return trial;
  };
  ASSIGN_OR_RETURN(Trial chosen, attempt(CF_PARTS));
  if (!chosen.problem.empty()) {
    chosen = {binding, symbols};
    uint32_t parts = 0;
    for (const auto& [part, name] : kBindingParts) {
      ASSIGN_OR_RETURN(Trial more, attempt(parts | part));
      if (!more.problem.empty()) {
        ledger.AddGap(fmt::format("the binding's part for {} is left out: {}", name, more.problem));
        continue;
      }
      chosen = std::move(more);
      parts |= part;
    }
  }
  binding = chosen.unit;
  symbols = chosen.symbols;
  return Ok();
}

Words HeapFlags(const ObjectSymbols& file) {
  if (!file.Defines("pvPortMalloc") || !file.Defines("xPortGetMinimumEverFreeHeapSize") ||
      file.Defines("vPortDefineHeapRegions") || !file.Defines("vPortInitialiseBlocks")) {
    return {};
  }
  return {"-DpvPortMalloc=cf_heap_allocate", "-DvPortFree=cf_heap_free",
          "-DvApplicationMallocFailedHook=cf_returns_zero"};
}

}  // namespace ctxfuzz
