// Runs instructions on symbols and on Unicorn, from the same seeded states, and compares.
#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "arch/it_block.h"
#include "base/random.h"
#include "emu/unicorn/open.h"
#include "oracle/proof/processor.h"
#include "tests/support.h"
#include "toolchain/build.h"

namespace ctxfuzz {
namespace {

using proof::Term;

constexpr uint32_t kWindow = CF_RAM_BASE + 0x10000, kWindowSize = 0x4000;

// Gives each symbol a value, and answers by evaluating terms.
class Lockstep : public proof::Environment {
 public:
  Lockstep(const Target& target, const Image& image)
      : target_(target),
        image_(image),
        machine_(Must(OpenMachine(target, image, {.hostile_entry = false}))) {
    // The image's first instructions set the flags from r0 and FPSCR from r2, and jump to r1.
    reset_ = machine_->Save();
  }

  // The first difference in `count` instructions from `entry`. They end early at what is not
  // modelled.
  std::string Compare(uint32_t entry, int prologue, int count, bool pointers, Random& random) {
    machine_->Restore(*reset_);
    model_ = z3::model(context_);
    proof::Processor cpu(target_, context_, *this);
    const uint32_t flags = random.Word() & (0xf0000000 | (cpu.status_bits() & 0xffff0000)),
                   fpscr = random.Word() & cpu.fpscr_bits() & ~0x370000U;
    machine_->Set(0, flags), machine_->Set(1, entry), machine_->Set(2, fpscr);
    machine_->Run(observer_, prologue);
    cpu.Jump(Word(entry));
    cpu.SetFlags(Symbol("flags", Psr()), UINT32_MAX);
    cpu.fpscr = Symbol("fpscr", target_.has_fpu() ? fpscr : 0);
    cpu.fpca = context_.bool_val(target_.has_fpu());
    for (int i = 0; i < kPc; ++i) {
      const uint32_t kinds[] = {
          kWindow + kWindowSize / 2 + 8 * static_cast<uint32_t>(random.Below(64)), random.Word(),
          static_cast<uint32_t>(random.Below(40)),
          0x80000000 - static_cast<uint32_t>(random.Below(2))};
      const uint32_t value =
          kinds[i == kSp || (pointers ? i < 2 : random.Percent(35)) ? 0 : random.Below(4)];
      machine_->Set(i, value);
      cpu.r[i] = Symbol(fmt::format("r{}", i), value);
    }
    for (int i = 0; i < target_.double_registers; ++i) {
      const uint64_t value = random.Next();
      machine_->SetDouble(i, value);
      for (int half = 0; half < 2; ++half)
        cpu.s[2 * i + half] = Symbol(fmt::format("s{}", 2 * i + half), value >> 32 * half);
    }
    std::memcpy(machine_->Ram(kWindow, kWindowSize), ram_.data(), kWindowSize);
    written_ = ram_;
    try {
      for (int step = 0; step < count; ++step) {
        const uint32_t pc = Value(cpu.pc);
        cpu.pc = Word(pc);
        const auto instruction =
            isa::Decode(target_, pc, Value(Load(cpu.pc, 2)) | Value(Load(Word(pc + 2), 2)) << 16,
                        Decide(cpu.thumb), Value(cpu.it_state));
        if (!instruction) return "";
        cpu.Execute(*instruction);
        ops_.push_back(instruction->op);
      }
      // Unicorn faults at once where there is no code to go on with.
      if (Value(cpu.pc) >= CF_CODE_SIZE ||
          (!Decide(cpu.thumb) && (target_.thumb_only() || Value(cpu.pc) % 4 != 0)))
        return "";
    } catch (const proof::Stuck&) {
      return "";
    }
    const Stop stop = machine_->Run(observer_, count);
    ++compared;
    tested.insert(ops_.end() - count, ops_.end());
    return stop.is_fault() ? Describe(stop) : Difference(cpu);
  }

  int compared = 0;
  std::set<isa::Op> tested;

 private:
  Term Word(uint32_t value) { return proof::Word(context_, value); }
  uint32_t Value(const Term& term) { return *proof::NumberOf(model_.eval(term, true)); }
  uint32_t Psr() { return machine_->ReadSystemRegisters().psr; }

  Term Symbol(const std::string& name, uint32_t value) {
    Term symbol = context_.bv_const(name.c_str(), 32), number = Word(value);
    z3::func_decl declaration = symbol.decl();
    model_.add_const_interp(declaration, number);
    return symbol;
  }

  uint8_t* InWindow(uint32_t address, uint32_t bytes) {
    if (address - kWindow >= kWindowSize || address % bytes != 0) throw proof::Stuck();
    return &written_[address - kWindow];
  }
  Term Load(const Term& address, uint32_t bytes) override {
    const std::span<const uint8_t> code = image_.Bytes(Value(address), bytes);
    uint32_t value = 0;
    std::memcpy(
        &value,
        code.empty() || Value(address) % bytes != 0 ? InWindow(Value(address), bytes) : code.data(),
        bytes);
    return Word(value);
  }
  void Store(const Term& address, uint32_t bytes, const Term& value) override {
    const uint32_t number = Value(value);
    std::memcpy(InWindow(Value(address), bytes), &number, bytes);
  }
  bool Decide(const Term& condition) override { return model_.eval(condition, true).is_true(); }
  uint32_t Resolve(const Term& word, const char*) override { return Value(word); }
  Term Unknown() override { return Word(0); }

  std::string Difference(proof::Processor& cpu) {
    std::string text;
    const auto compare = [&](const std::string& name, const Term& ours, uint32_t theirs) {
      if (Value(ours) != theirs)
        text += fmt::format(" {}: {:#x}, and on Unicorn {:#x}.", name, Value(ours), theirs);
    };
    const SystemRegisters system = machine_->ReadSystemRegisters();
    for (int i = 0; i < kPc; ++i) compare(RegisterName(i), cpu.r[i], machine_->Get(i));
    compare("pc", cpu.pc, machine_->pc());
    const uint32_t bits =
        0xf0000000 | kPsrItBits | cpu.status_bits() | (target_.thumb_only() ? 0x010001ff : 0x3f);
    compare("psr", cpu.Psr(), system.psr & bits);
    for (size_t i = 0; i < cpu.s.size(); ++i)
      compare(fmt::format("s{}", i), cpu.s[i], machine_->GetDouble(i / 2) >> i % 2 * 32);
    if (target_.has_fpu()) compare("fpscr", cpu.fpscr, system.fpscr & cpu.fpscr_bits());
    if (std::memcmp(machine_->Ram(kWindow, kWindowSize), written_.data(), kWindowSize) != 0)
      text += " Memory differs.";
    return text;
  }

  const Target& target_;
  const Image& image_;
  std::unique_ptr<Machine> machine_;
  std::shared_ptr<const MachineState> reset_;
  Observer observer_;
  z3::context context_;
  z3::model model_{context_};
  std::vector<uint8_t> ram_ =
                           [] {
                             std::vector<uint8_t> bytes(kWindowSize);
                             Random random(1);
                             for (uint8_t& byte : bytes) byte = random.Word();
                             return bytes;
                           }(),
                       written_;
  std::vector<isa::Op> ops_;
};

// Random encodings that decode, but for those that need a prepared state. semantics.S has those.
std::string RandomInstructions(const Target& target, bool thumb, int count, Random& random) {
  using enum isa::Op;
  // Bits that are drawn, over bits that are given, so that sparse groups come up too.
  constexpr std::pair<uint32_t, uint32_t> kGroups[] = {
      {0x0aff0000, 0xb1000000}, {0x0210ffff, 0xe1e00000}, {0x03fff1ff, 0xec000a00},
      {0x00fff1af, 0xee000a10}, {0x0040f12f, 0xeeb00a40}, {0x001ff12f, 0xec400a10},
      {0x007f0f3f, 0xfa00f000}, {0x00500f3f, 0xfa0ff080}, {0x006fff0f, 0xe0000090},
      {0x000fff1f, 0xfb000000}, {0x0050fc0f, 0xe6af0070}, {0x00ff7fdf, 0xf3000000},
      {0x01ff7fff, 0xea000000}, {0x026f0fff, 0xe1100000}, {0x007fff3f, 0xfb000000},
      {0x006fff0f, 0xfb800000}, {0x002f0f0f, 0xfb90f0f0}, {0x005f0f3f, 0xfa00f080},
      {0x00000f30, 0xfa93f083}, {0x006fff0f, 0xe0800090}, {0x000fff6f, 0xe1000080},
      {0x000f0f6f, 0xe1600080}, {0x006f0f0f, 0xe710f010}, {0x000fff0f, 0xe7500010},
      {0x0040f08f, 0xe6bf0f30}, {0x005ffc0f, 0xe6a00070}, {0x0147fe6f, 0xf2800010},
      {0x1047fe6f, 0xef800010}, {0x006fffff, 0xf4000000}, {0x006fffff, 0xf9000000},
      {0x006ff0a0, 0xee800b10}, {0x0040f040, 0xf2240114}, {0x0040f040, 0xef240114}};
  std::string text = thumb ? ".thumb\n" : ".arm\n";
  for (int made = 0; made < count;) {
    const auto [drawn, given] =
        random.Percent(25) ? std::pair(UINT32_MAX, 0U) : random.Pick(kGroups);
    const uint32_t word = (random.Word() & drawn) | given;
    const auto i = isa::Decode(target, 0x4000, thumb ? std::rotl(word, 16) : word, thumb, 0);
    if (!i || i->caret || (i->d == kPc && i->sets_flags) || (i->op >= kIt && i->op <= kRfe) ||
        i->op == kLoadExclusive || i->op == kStoreExclusive)
      continue;
    text += fmt::format(".balign 4\n.type {0}{1}, %function\n{0}{1}: .inst{2} {3:#x}\n",
                        thumb ? "t" : "a", made++,
                        !thumb         ? ""
                        : i->size == 2 ? ".n"
                                       : ".w",
                        i->size == 2 ? word >> 16 : word);
  }
  return text + ".space 8\n";
}

class SemanticsOn : public testing::TestWithParam<const char*> {};

TEST_P(SemanticsOn, AgreeWithUnicorn) {
  constexpr int kEncodings = 1200, kStatesOfAProgram = 12;
  const Target& target = *Must(FindTarget(GetParam()));
  Random random(1);
  const Scratch scratch;
  std::string source = Must(ReadFile(SourcePath("tests/data/semantics.S")));
  source += RandomInstructions(target, true, kEncodings, random);
  if (!target.thumb_only()) source += RandomInstructions(target, false, kEncodings, random);
  const Artifact built = Must(Build(
      target, Must(ParseConfig("arm-none-eabi-gcc")),
      {.units = {{scratch.Write("semantics.S", source)}}, .keep = {"vectors"}, .cache = false}));
  ASSERT_TRUE(built.built()) << built.diagnostics;
  const Image image = Must(Image::Load(built.path));
  const int prologue = static_cast<int>(image.Find("prologue_length")->address);

  Lockstep lockstep(target, image);
  for (const Symbol& symbol : image.symbols()) {
    // A program's name ends in how many instructions it runs.
    const bool program = symbol.name.starts_with("program_");
    if (!program &&
        (symbol.name.size() < 2 || !symbol.is_function || std::isdigit(symbol.name[1]) == 0))
      continue;
    const int length = program ? std::stoi(symbol.name.substr(symbol.name.rfind('_') + 1)) : 1;
    const int before = lockstep.compared;
    for (int i = 0; i < (program ? kStatesOfAProgram : 2); ++i) {
      uint32_t code = 0;
      std::memcpy(&code, image.Bytes(symbol.address, 4).data(), 4);
      EXPECT_EQ(lockstep.Compare(symbol.pointer(), prologue, length, program, random), "")
          << symbol.name << " " << std::hex << code;
    }
    if (program) {
      EXPECT_EQ(lockstep.compared - before, kStatesOfAProgram) << symbol.name;
    }
  }
  EXPECT_GT(lockstep.compared, kEncodings);
  // This core has every one.
  if (target.name == "cortex-a15") {
    for (int op = 0; op < isa::kOpCount; ++op)
      EXPECT_TRUE(lockstep.tested.contains(static_cast<isa::Op>(op))) << op;
  }
}

INSTANTIATE_TEST_SUITE_P(Proofs, SemanticsOn,
                         testing::Values("cortex-m0", "cortex-m3", "cortex-m4f", "cortex-m7",
                                         "cortex-m33", "cortex-r5", "cortex-a9", "cortex-a15",
                                         "arm926"));

}  // namespace
}  // namespace ctxfuzz
