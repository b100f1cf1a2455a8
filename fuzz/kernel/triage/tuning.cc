#include "fuzz/kernel/triage/tuning.h"

#include <cstring>
#include <set>

#include "base/resources.h"
#include "emu/debug/disassemble.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "oracle/context/registers.h"

namespace ctxfuzz {
namespace {

constexpr const char* kPortFunctions[] = {"ctxSwitch", "ctxInit", "PendSV_Handler", "IRQ_Handler",
                                          "SVC_Handler"};
// A function with no size in its symbol is read this far at most.
constexpr uint32_t kLongestFunction = 4096;

// Immediates and literal pools, whether or not they have been reached.
void AddWrittenConstants(const KernelBuild& build, const Symbol& function,
                         std::set<uint32_t>& constants) {
  const Image& image = *build.image;
  uint32_t previous = 0;
  for (uint32_t at = function.address; at < function.address + kLongestFunction;) {
    const bool data = image.IsData(at);
    if (image.Bytes(at, 4).empty() || (!data && InHarness(image, at))) break;
    if (const Symbol* holder = image.FunctionAt(at);
        !data && holder != nullptr && holder->is_function && holder->address != function.address) {
      break;
    }
    if (data) {
      uint32_t word = 0;
      std::memcpy(&word, image.Bytes(at, 4).data(), sizeof word);
      if (at % 4 == 0) constants.insert(word);
      at += 2;
      continue;
    }
    const Disassembly instruction = Disassemble(*build.target, image, at);
    at += instruction.size;
    const size_t hash = instruction.text.find('#');
    if (hash == std::string::npos || instruction.text[0] == 'b' ||
        Contains(instruction.text, "[")) {
      continue;
    }
    const auto value = static_cast<uint32_t>(std::strtoll(&instruction.text[hash + 1], nullptr, 0));
    constants.insert(instruction.text.starts_with("movt") ? value << 16 | previous : value);
    previous = value;
  }
}

// Debug information may give a path from some folder above ours.
bool IsBuiltIn(const std::string& file, std::string_view folder) {
  static const std::string kGuest = [] {
    const Result<Path> resources = ResourceDirectory();
    return (resources.ok() ? resources->filename() : Path()) / "guest/";
  }();
  const size_t at = file.find(kGuest);
  return at != std::string::npos && file.substr(at + kGuest.size()).starts_with(folder);
}

}  // namespace

bool InHarness(const Image& image, uint32_t address) {
  const std::string& file = image.FramesAt(address).back().line.file;
  return IsBuiltIn(file, "harness") || IsBuiltIn(file, "runtime") ||
         file.ends_with("/straight_line.c");
}

bool IsBuiltInBinding(const std::string& file) { return IsBuiltIn(file, "bindings"); }

Result<Mutator> TuneMutator(const KernelBuild& build) {
  const bool preemptive = build.traits.preemptive;
  std::set<uint32_t> constants = {0, 1, 0x80000000};
  RunnerOptions options;
  if (build.traits.reference) {
    // Thumb-1 builds its constants in several steps, so watch the scratch registers too.
    options.on_instruction = [&](Machine& machine) {
      for (const int number : {0, 1, 2, 3, 12}) {
        const uint32_t value = machine.Get(number);
        const bool ours = machine.Ram(value, 1) != nullptr || value >> 20 == 0xbad ||
                          OriginOf(value, kMaxTasks, kCalleeSavedCore | kCalleeSavedFloat, 16);
        if (!ours && value > 0xff && !InHarness(*build.image, machine.pc()) &&
            constants.size() < 64) {
          constants.insert(value);
        }
      }
    };
    for (const char* name : kPortFunctions) {
      if (const Symbol* function = build.image->Find(name))
        AddWrittenConstants(build, *function, constants);
    }
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner, build.Open(options));
  for (const Sequence& sequence : SmokeSequences(preemptive)) runner->Run(sequence);
  const RunCounts& counts = runner->counts();
  return Mutator(preemptive, {constants.begin(), constants.end()},
                 counts.instructions / std::max<uint64_t>(counts.operations, 1),
                 runner->guest().families());
}

}  // namespace ctxfuzz
