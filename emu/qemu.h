// Runs an image on qemu-system-arm, for a second opinion and for cores that Unicorn lacks.
//
// The image prints and exits through semihosting. A Cortex-M0 image runs on a Cortex-M3 board, and
// a Cortex-M33 image on a Cortex-M55 board with 512 KB of RAM, since QEMU has no others with our
// memory map. All code is writable there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "emu/registers.h"
#include "emu/target.h"

namespace ctxfuzz {

struct QemuRun {
  bool ended = false;         // False at the time limit.
  std::optional<int> status;  // Absent when the core locked up, or did not end.
  std::string output;
  // The registers, each time that one of the probed instructions was about to run.
  std::vector<RegisterFile> probes;
};

// `command_line` is what the image gets by semihosting.
Words QemuCommand(const Target& target, const Path& image, const std::string& command_line = "");

Result<QemuRun> RunOnQemu(const Target& target, const Path& image, Seconds time_limit,
                          const std::vector<uint32_t>& probes = {},
                          const std::string& command_line = "");

// Reads what `-d cpu,fpu` writes.
std::vector<RegisterFile> ParseQemuRegisters(std::string_view log);

}  // namespace ctxfuzz
