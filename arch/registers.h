// The registers of a 32-bit ARM core, as one flat file. Code that compares registers works on
// indices and masks, and gets the sets and names from here.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace ctxfuzz {

// r0 to r12 are 0 to 12, and dN is kD0 + N.
enum RegisterIndex : uint8_t {
  kSp = 13,
  kLr = 14,
  kPc = 15,
  kPsr,  // NZCVQ, GE, IT and T. With banked modes also the mode and its masks.
  kPrimask,
  kBasepri,
  kFaultmask,
  kControl,  // nPRIV and SPSEL.
  kFpscr,
  kD0,
  kRegisterCount = kD0 + 32,
};

// Bit i stands for the register of index i.
using RegisterMask = uint64_t;

constexpr RegisterMask RegisterRange(int first, int count) {
  return ((RegisterMask{1} << count) - 1) << first;
}

// What the AAPCS has a callee preserve, besides sp.
inline constexpr int kFirstCalleeSavedCore = 4;
inline constexpr int kFirstCalleeSavedFloat = kD0 + 8;
inline constexpr RegisterMask kCalleeSavedCore = RegisterRange(kFirstCalleeSavedCore, 8);
inline constexpr RegisterMask kCalleeSavedFloat = RegisterRange(kFirstCalleeSavedFloat, 8);

// FPSCR's rounding mode, flush-to-zero and default-NaN bits.
inline constexpr uint32_t kFpscrControlBits = 0x03c00000;

struct RegisterFile {
  std::array<uint64_t, kRegisterCount> values{};
  // Those that hold state. On a Cortex-M, FP registers do only while CONTROL.FPCA is set.
  RegisterMask live = 0;
};

// Reading a whole file is costly, so it is done only for those who ask.
class RegisterSource {
 public:
  virtual ~RegisterSource() = default;
  virtual void ReadRegisters(RegisterFile& file) = 0;
};

// "r9", "sp", "d8".
std::string RegisterName(int index);
// "r4, r9 and d8-d15". The mask must not be empty.
std::string ListRegisters(RegisterMask mask);

}  // namespace ctxfuzz
