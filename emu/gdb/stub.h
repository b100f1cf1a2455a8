// Answers GDB's remote protocol for a run that is over and can be looked at anywhere. So going
// backwards is as easy as going forwards, and nothing can be changed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "arch/target.h"
#include "emu/gdb/packet.h"

namespace ctxfuzz::gdb {

struct Watchpoint {
  // By the numbers of the Z packet.
  enum class Kind : uint8_t { kWrite = 2, kRead = 3, kAccess = 4 };

  Kind kind;
  uint32_t address;
  uint32_t size;

  auto operator<=>(const Watchpoint&) const = default;
};

// A position counts the instructions that have run. The last one is where the run failed.
class RecordedRun {
 public:
  virtual ~RecordedRun() = default;

  virtual const Target& target() const = 0;
  virtual std::string image_path() const = 0;
  // For each position. Never empty.
  virtual const std::vector<uint32_t>& pcs() const = 0;
  // Each is a thread to GDB. The second gives the one whose instruction is next.
  virtual int cores() const { return 1; }
  virtual int CoreAt(size_t /*position*/) const { return 0; }
  // As gdb::ReadRegisters gives them.
  virtual std::vector<std::string> Registers(size_t position, int core) = 0;
  // Ends early at an address where there is nothing.
  virtual std::string Memory(size_t position, uint32_t address, uint32_t size) = 0;
  // The positions from which the way to the next one sets it off.
  virtual std::set<size_t> Triggers(const Watchpoint& watchpoint) = 0;

  // Lines for the user: what went wrong, and the run's steps with a mark at `position`.
  virtual std::string DescribeFailure() const = 0;
  virtual std::string DescribeSteps(size_t position) const = 0;
};

class Stub {
 public:
  explicit Stub(RecordedRun& run) : run_(run), selected_(run.CoreAt(0)) {}

  // Takes the next bytes from GDB, and returns those to send back.
  std::string Receive(std::string_view bytes);
  // GDB has detached, or killed the run.
  bool finished() const { return finished_; }

 private:
  std::string Answer(std::string_view request);
  std::string AnswerQuery(std::string_view request);
  std::string AnswerRead(std::string_view request);
  std::string SetPoint(std::string_view request);
  std::string Monitor(std::string_view hex);
  std::optional<int> CoreOf(std::string_view thread) const;
  std::string AnswerContinue(std::string_view actions);
  // Until `stepped` has run an instruction, if it is given.
  std::string Resume(bool forwards, std::optional<int> stepped);
  std::string Trap(int core);
  std::string TriggeredWatchpoint(size_t position) const;
  void Print(std::string_view text);

  RecordedRun& run_;
  PacketReader reader_;
  std::string printed_;  // Packets for GDB's console, which go before the answer.
  size_t position_ = 0;
  int selected_;                // The core whose registers are read.
  std::optional<int> resumed_;  // The one that a plain step is for, if it is another.
  std::multiset<uint32_t> breakpoints_;
  std::set<Watchpoint> watchpoints_;
  // GDB takes its watchpoints out at each stop, so this outlasts them.
  std::map<Watchpoint, std::set<size_t>> triggers_;
  bool finished_ = false;
};

}  // namespace ctxfuzz::gdb
