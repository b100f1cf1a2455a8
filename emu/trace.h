// The last instructions of a run, with the registers that each one changed.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "arch/registers.h"
#include "emu/debug/image.h"
#include "emu/machine.h"

namespace ctxfuzz {

class Trace {
 public:
  explicit Trace(size_t capacity) : capacity_(capacity) {}

  // Call from `Observer::OnInstruction`.
  void Record(Machine& machine);

  // A line of its own, such as "interrupt 15".
  void Note(Machine& machine, std::string text);

  // 0 if there is none.
  uint32_t LastInstruction() const;

  // The instructions that changed one of `registers`, newest first.
  std::vector<uint32_t> Writers(RegisterMask registers) const;

  // What r0 held when control last came back into `caller`. Empty if the trace does not tell.
  std::optional<uint64_t> ReturnedTo(const Symbol& caller) const;

  // One line for each instruction and note, oldest first.
  std::vector<std::string> Format(const Target& target, const Image& image) const;

 private:
  struct Change {
    uint8_t index;
    uint64_t value;
  };
  struct Entry {
    uint32_t pc;
    std::string note;
    std::vector<Change> changes;
    Core core{};
  };

  void Add(Machine& machine, Entry entry);

  size_t capacity_;
  std::deque<Entry> entries_;
  std::array<RegisterFile, kMaxCores> registers_;
  int cores_ = 1;
};

}  // namespace ctxfuzz
