#include "emu/trace.h"

#include <algorithm>

#include "arch/decode.h"
#include "arch/it_block.h"
#include "emu/debug/disassemble.h"

namespace ctxfuzz {

// What changed since the core's previous entry is that entry's doing.
void Trace::Add(Machine& machine, Entry entry) {
  cores_ = machine.cores();
  entry.core = machine.core();
  RegisterFile& before = registers_[Index(entry.core)];
  RegisterFile now = before;
  machine.ReadRegisters(now);
  const auto previous = std::find_if(entries_.rbegin(), entries_.rend(),
                                     [&](const Entry& other) { return other.core == entry.core; });
  for (uint8_t i = 0; i < kRegisterCount && previous != entries_.rend(); ++i) {
    if (i != kPc && now.values[i] != before.values[i])
      previous->changes.push_back({i, now.values[i]});
  }
  before = now;
  if (entries_.size() == capacity_) entries_.pop_front();
  entries_.push_back(std::move(entry));
}

void Trace::Record(Machine& machine) { Add(machine, {machine.pc(), "", {}}); }

void Trace::Note(Machine& machine, std::string text) { Add(machine, {0, std::move(text), {}}); }

uint32_t Trace::LastInstruction() const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->note.empty()) return entry->pc;
  }
  return 0;
}

std::vector<uint32_t> Trace::Writers(RegisterMask registers) const {
  std::vector<uint32_t> writers;
  for (const Entry& entry : entries_) {
    RegisterMask changed = 0;
    for (const Change& change : entry.changes) changed |= RegisterRange(change.index, 1);
    if (entry.note.empty() && (changed & registers) != 0) writers.push_back(entry.pc);
  }
  return {writers.rbegin(), writers.rend()};
}

std::optional<uint64_t> Trace::ReturnedTo(const Symbol& caller) const {
  std::optional<uint64_t> r0;
  std::optional<uint64_t> returned;
  bool was_inside = true;
  for (const Entry& entry : entries_) {
    if (entry.note.empty()) {
      const bool inside = entry.pc - caller.address < caller.size;
      if (inside && !was_inside && entry.pc != caller.address) returned = r0;
      was_inside = inside;
    }
    for (const Change& change : entry.changes) {
      if (change.index == 0) r0 = change.value;
    }
  }
  return returned;
}

std::vector<std::string> Trace::Format(const Target& target, const Image& image) const {
  std::vector<std::string> lines;
  uint32_t it_pc = 0;  // Follows an IT block past the instructions that it skips.
  uint8_t it_state = 0;
  for (const Entry& entry : entries_) {
    std::string line = "-- " + entry.note;
    if (entry.note.empty()) {
      for (; it_state != 0 && it_pc < entry.pc; it_state = ItAdvance(it_state, 1)) {
        it_pc += Disassemble(target, image, it_pc).size;
      }
      if (it_pc != entry.pc) it_state = 0;
      const std::string text = Disassemble(target, image, entry.pc, it_state).text;
      line = cores_ > 1 ? fmt::format("core {}  ", Index(entry.core)) : "";
      line += fmt::format("{:06x}  {:<22} {:<34}", entry.pc, image.Where(entry.pc), text);
      if (text.starts_with("it")) {
        it_pc = entry.pc + 2;
        it_state = image.Bytes(entry.pc, 1)[0];
      }
    }
    for (const Change& change : entry.changes) {
      line += fmt::format(" {}={:#x}", RegisterName(change.index), change.value);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace ctxfuzz
