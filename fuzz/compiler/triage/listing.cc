#include "fuzz/compiler/triage/listing.h"

#include <algorithm>

#include "arch/it_block.h"
#include "base/process.h"
#include "emu/debug/disassemble.h"

namespace ctxfuzz::programs {
namespace {

void AddListing(const Target& target, const Image& image, const Symbol& function, uint32_t marked,
                Words& lines) {
  lines.push_back(function.name + ":");
  uint8_t it_state = 0;
  for (uint32_t address = function.address; address < function.address + function.size;) {
    if (image.IsData(address)) {
      address += 2;
      continue;
    }
    const Disassembly instruction = Disassemble(target, image, address, it_state);
    it_state =
        instruction.text.starts_with("it") ? image.Bytes(address, 1)[0] : ItAdvance(it_state, 1);
    lines.push_back(
        fmt::format("{} {:5x}  {}", address == marked ? "=>" : "  ", address, instruction.text));
    address += instruction.size;
  }
}

// Capstone does not know ARMv8.1-M, and takes its vector instructions for a coprocessor's.
Status AddObjdumpListing(const Path& image, const Symbol& function, Words& lines) {
  ASSIGN_OR_RETURN(const ProcessResult result,
                   RunProcess({"arm-none-eabi-objdump", "-m", "armv8.1-m.main",
                               "--no-show-raw-insn", "--disassemble=" + function.name, image}));
  lines.push_back(function.name + ":");
  for (const std::string& line : SplitLines(result.out)) {
    if (Contains(line, ":\t"))
      lines.push_back(ReplaceAll(ReplaceAll(line, ":\t", "  "), "\t", " "));
  }
  return Ok();
}

}  // namespace

Result<Words> ListCode(const Program& program, const Trial& trial, uint32_t marked) {
  const Image& image = *trial.image;
  std::vector<const Symbol*> functions;
  for (const Symbol& symbol : image.symbols()) {
    const std::optional<SourceLine> line =
        symbol.is_function ? image.LineAt(symbol.address) : std::nullopt;
    const auto defines = [&](const Unit& unit) {
      return unit.source.filename() == Path(line->file).filename();
    };
    if (line && std::ranges::any_of(program.recipe.units, defines)) functions.push_back(&symbol);
  }
  std::stable_partition(functions.begin(), functions.end(),
                        [&](const Symbol* f) { return marked - f->address < f->size; });
  Words lines;
  for (const Symbol* function : functions) {
    if (program.target->architecture == Architecture::kV81M) {
      RETURN_IF_ERROR(AddObjdumpListing(trial.build.path, *function, lines));
    } else {
      AddListing(*program.target, image, *function, marked, lines);
    }
  }
  return lines;
}

}  // namespace ctxfuzz::programs
