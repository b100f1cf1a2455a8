#include "emu/debug/disassemble.h"

#include <vector>

#include "arch/decode.h"
#include "arch/it_block.h"
#include "emu/debug/capstone.h"

namespace ctxfuzz {

csh OpenCapstone(const Target& target, bool thumb) {
  const int mode = (thumb ? CS_MODE_THUMB : CS_MODE_ARM) |
                   (target.thumb_only() ? CS_MODE_MCLASS | CS_MODE_V8 : 0);
  csh handle = 0;
  CHECK(cs_open(CS_ARCH_ARM, static_cast<cs_mode>(mode), &handle) == CS_ERR_OK);
  return handle;
}

std::optional<int> NumberOfRegister(int id) {
  if (id >= ARM_REG_R0 && id <= ARM_REG_R12) return id - ARM_REG_R0;
  if (id == ARM_REG_SP || id == ARM_REG_LR) return id == ARM_REG_SP ? 13 : 14;
  return std::nullopt;
}

Disassembly Disassemble(const Target& target, const Image& image, uint32_t address,
                        uint8_t it_state) {
  const bool thumb = target.thumb_only() || image.IsThumb(address);
  std::span<const uint8_t> bytes = image.Bytes(address, 4);
  if (bytes.empty()) bytes = image.Bytes(address, 2);
  if (bytes.empty()) return {"(no code here)", 2};
  // Capstone learns conditions only from an IT instruction, so make one up.
  std::vector<uint8_t> code;
  if (ItLength(it_state) != 0) code = {ItShorten(it_state, 1), 0xbf};
  const size_t prefix = code.size();
  code.insert(code.end(), bytes.begin(), bytes.end());
  code.resize(prefix + 4);
  const Instruction instruction = Fetch(&code[prefix], thumb);

  csh handle = OpenCapstone(target, thumb);
  cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);
  cs_insn* decoded = nullptr;
  const size_t wanted = prefix == 0 ? 1 : 2;
  const size_t count =
      cs_disasm(handle, code.data(), code.size(), address - prefix, wanted, &decoded);
  std::string text = fmt::format(".inst {:#x}", instruction.bits);
  if (count == wanted) {
    const cs_insn& last = decoded[count - 1];
    text =
        last.op_str[0] == '\0' ? last.mnemonic : fmt::format("{} {}", last.mnemonic, last.op_str);
  }
  cs_free(decoded, count);
  cs_close(&handle);
  return {text, instruction.size};
}

std::optional<MemoryOperand> DecodeMemoryOperand(const Target& target, const Image& image,
                                                 uint32_t address) {
  const std::span<const uint8_t> bytes = image.Bytes(address, 4);
  csh handle = OpenCapstone(target, target.thumb_only() || image.IsThumb(address));
  cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
  cs_insn* decoded = nullptr;
  const size_t count = cs_disasm(handle, bytes.data(), bytes.size(), address, 1, &decoded);
  std::optional<MemoryOperand> result;
  for (int i = 0; count != 0 && i < decoded->detail->arm.op_count; ++i) {
    const cs_arm_op& operand = decoded->detail->arm.operands[i];
    if (operand.type != ARM_OP_MEM || !NumberOfRegister(operand.mem.base)) continue;
    result = {*NumberOfRegister(operand.mem.base), operand.mem.disp,
              NumberOfRegister(operand.mem.index), static_cast<int>(operand.shift.value),
              std::string_view(decoded->mnemonic).find("str") <= 1};
  }
  cs_free(decoded, count);
  cs_close(&handle);
  return result;
}

std::string DescribeInstruction(const Target& target, const Image& image, uint32_t address) {
  return fmt::format("{}  {}", image.Where(address), Disassemble(target, image, address).text);
}

}  // namespace ctxfuzz
