// Explains a failure that needs an interrupt inside a window of instructions: which accesses
// conflict, and which function left them unprotected.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ctxfuzz {

struct SharedAccess {
  uint32_t address = 0;
  uint32_t size = 0;
  bool write = false;
  std::string variable;
};

struct RaceInstruction {
  std::vector<std::string> functions;  // The call stack, outermost first. Never empty.
  bool interruptible = true;           // Just before it.
  std::vector<SharedAccess> accesses;
};

struct Conflict {
  size_t victim = 0;  // The places of the two instructions.
  size_t intruder = 0;
  SharedAccess victim_access;
  SharedAccess intruder_access;
};

struct Race {
  // The cause is frame `depth` of the victim's instruction at `place`.
  size_t place = 0;
  size_t depth = 0;
  std::optional<Conflict> conflict;
  std::string variable;  // Empty unless just one is unprotected.
};

// `victim` is the call or handler as it runs undisturbed. It fails if `intruder` runs just before
// one of its instructions from `first` to `last`.
Race ExplainRace(std::span<const RaceInstruction> victim, size_t first, size_t last,
                 std::span<const RaceInstruction> intruder);

}  // namespace ctxfuzz
