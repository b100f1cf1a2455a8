#include "emu/qemu.h"

#include <cstdlib>

#include "base/process.h"

namespace ctxfuzz {
namespace {

constexpr const char* kProgram = "qemu-system-arm";

struct Board {
  std::string_view target;
  const char* machine;
  const char* cpu;  // For the machine "none", which is a core and RAM from address 0.
};

constexpr Board kBoards[] = {
    {"cortex-m0", "mps2-an385"},          {"cortex-m3", "mps2-an385"},
    {"cortex-m4f", "mps2-an386"},         {"cortex-m7", "mps2-an500"},
    {"cortex-m33", "mps3-an547"},         {"cortex-m55", "mps3-an547"},
    {"cortex-r5", "none", "cortex-r5f"},  {"cortex-a9", "none", "cortex-a9"},
    {"cortex-a15", "none", "cortex-a15"}, {"arm926", "none", "arm926"},
};

}  // namespace

Words QemuCommand(const Target& target, const Path& image, const std::string& command_line) {
  Words command = {kProgram, "-nodefaults", "-display", "none"};
  for (const Board& board : kBoards) {
    if (board.target != target.name) continue;
    Append(command, {"-M", board.machine});
    if (board.cpu == nullptr) {
      Append(command, {"-kernel", image});
    } else {
      Append(command, {"-cpu", board.cpu, "-m", "516M", "-device",
                       "loader,cpu-num=0,file=" + ReplaceAll(image.string(), ",", ",,")});
    }
  }
  Append(command, {"-chardev", "stdio,id=out", "-semihosting-config", "enable=on,chardev=out"});
  if (!command_line.empty()) command.back() += ",arg=" + ReplaceAll(command_line, ",", ",,");
  return command;
}

Result<QemuRun> RunOnQemu(const Target& target, const Path& image, Seconds time_limit,
                          const std::vector<uint32_t>& probes, const std::string& command_line) {
  if (!FindProgram(kProgram))
    return Fail("{0} was not found. Install it: apt install {0}", kProgram);
  Words command = QemuCommand(target, image, command_line);
  // Timers then count instructions, and a run is the same every time.
  Append(command, {"-icount", "shift=5,sleep=off"});
  Words ranges;
  for (const uint32_t address : probes) ranges.push_back(fmt::format("{:#x}+1", address));
  if (!probes.empty()) {
    Append(command, {"-singlestep", "-d", "cpu,fpu,nochain", "-dfilter", Join(ranges, ",")});
  }
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(command, {.time_limit = time_limit}));
  if (result.end == ProcessResult::End::kInterrupted) return Fail("interrupted");
  QemuRun run = {.ended = result.end != ProcessResult::End::kTimedOut, .output = result.out};
  for (const std::string& line : SplitLines(result.err)) {
    if (result.code == 1 && line.starts_with(kProgram) && !Contains(line, "warning:")) {
      return Fail("QEMU cannot run the program: {}", line);
    }
  }
  if (result.end == ProcessResult::End::kExited) run.status = result.code;
  if (!probes.empty()) run.probes = ParseQemuRegisters(result.err);
  return run;
}

std::vector<RegisterFile> ParseQemuRegisters(std::string_view log) {
  std::vector<RegisterFile> files;
  for (const std::string& word : Split(ReplaceAll(log, "\n", " "), ' ')) {
    // "R04=c0de0404", "d08=40de088840de0808"
    if (word.size() < 5 || word[3] != '=' || (word[0] != 'R' && word[0] != 'd')) continue;
    const uint64_t number = std::strtoull(word.c_str() + 1, nullptr, 10);
    if (word.starts_with("R00")) files.emplace_back();
    if (files.empty() || number >= (word[0] == 'R' ? 16U : 32U)) continue;
    const size_t index = (word[0] == 'R' ? 0 : kD0) + number;
    files.back().values[index] = std::strtoull(word.c_str() + 4, nullptr, 16);
    files.back().live |= RegisterMask{1} << index;
  }
  return files;
}

}  // namespace ctxfuzz
