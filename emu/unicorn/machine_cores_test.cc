#include <gmock/gmock.h>

#include "emu/arm/gic.h"
#include "emu/arm/sio.h"
#include "emu/unicorn/open.h"
#include "guest/harness/ctxfuzz_cores.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

constexpr Core kFirst{0};
constexpr Core kSecond{1};
constexpr uint16_t kWaits = 0xe7fe;  // b .

// Two cores, each with its own Thumb code, and with r6 pointing at RAM. The first is left once, at
// its alarm. After that each goes on until it spins or sleeps.
class TwoCores : public Observer {
 public:
  TwoCores(const char* target, std::vector<uint16_t> first, const std::vector<uint16_t>& second) {
    const auto entry = static_cast<uint32_t>(2 * first.size() + 1);
    first.insert(first.end(), second.begin(), second.end());
    first.push_back(kWaits);
    const auto* bytes = reinterpret_cast<const uint8_t*>(first.data());
    machine = Must(OpenMachine(*Must(FindTarget(target)),
                               Image::FromCode({bytes, bytes + 2 * first.size()}, 1),
                               {.gic = GicAddresses{0xf8f01000, 0xf8f00100}, .cores = 2}));
    machine->SetEntry(kSecond, entry);
    for (const Core core : {kFirst, kSecond})
      machine->Visit(core, [&] { machine->Set(6, CF_RAM_BASE); });
  }

  void Run(uint64_t swap_after) {
    machine->SetAlarm(swap_after);
    EXPECT_EQ(machine->Run(*this, 1000).reason, StopReason::kRequested);
  }
  uint32_t Get(Core core, int number) const {
    uint32_t value = 0;
    machine->Visit(core, [&] { value = machine->Get(number); });
    return value;
  }

  std::unique_ptr<Machine> machine;
  std::string events;

 private:
  void OnAlarm() override { machine->SwapTo(kSecond, kNever); }
  void OnSpin(uint32_t length, bool) override { Yield(fmt::format("spins {}", length)); }
  void OnSleep() override { Yield("sleeps"); }
  void Yield(const std::string& how) {
    events += fmt::format("{} {}, ", Index(machine->core()), how);
    if (++yields_ == 3) return machine->RequestStop();
    machine->SwapTo(machine->core() == kFirst ? kSecond : kFirst, kNever);
  }

  int yields_ = 0;
};

TEST(Cores, ASwapAnywhereInAnItBlockChangesNothing) {
  for (const char* target : {"cortex-m3", "cortex-a9"}) {
    for (int after = 0; after < 8; ++after) {
      // movs r1, #0; itete eq; add r1, #1; add r1, #2; add r1, #4; add r1, #8
      TwoCores cores(target, {0x2100, 0xbf0b, 0x3101, 0x3102, 0x3104, 0x3108, kWaits},
                     {0x2107, 0x2800});  // movs r1, #7; cmp r0, #0
      cores.Run(after);
      EXPECT_EQ(cores.Get(kFirst, 1), 5U) << target << after;
      EXPECT_EQ(cores.Get(kSecond, 1), 7U);
      EXPECT_EQ(cores.Get(kSecond, 0), 1U);
    }
  }
}

TEST(Cores, OnlyAStoreToTheReservedDoublewordFailsAStrexEvenOfTheSameValue) {
  const std::pair<uint16_t, uint32_t> cases[] = {{0x6031, 1},   // str r1, [r6]
                                                 {0x6071, 1},   // str r1, [r6, #4]
                                                 {0x60b1, 0},   // str r1, [r6, #8]
                                                 {0x6831, 0},   // ldr r1, [r6]
                                                 {0xb100, 0}};  // cbz r0, .+4
  for (const auto& [instruction, status] : cases) {
    // ldrex r1, [r6]; strex r2, r1, [r6]
    TwoCores cores("cortex-m3", {0xe856, 0x1f00, 0xe846, 0x1200, kWaits}, {instruction});
    cores.Run(1);
    EXPECT_EQ(cores.Get(kFirst, 2), status) << instruction;
  }
}

TEST(Cores, ALoopThatPollsSpinsAndOneThatCountsDoesNot) {
  // 1: ldr r1, [r6]; cmp r1, #0; beq 1b. And movs r1, #99; 1: subs r1, #1; bne 1b; str r6, [r6]
  TwoCores cores("cortex-m0", {0x6831, 0x2900, 0xd0fc, kWaits}, {0x2163, 0x3901, 0xd1fd, 0x6036});
  cores.Run(kNever);
  EXPECT_EQ(cores.events, "0 spins 3, 1 spins 1, 0 spins 1, ");
}

TEST(Cores, WfeSleepsUnlessThereHasBeenAnEvent) {
  constexpr uint16_t kWfe = 0xbf20;
  constexpr uint16_t kSev = 0xbf40;
  TwoCores woken("cortex-a9", {kWfe, kWaits}, {kSev});
  woken.Run(kNever);
  EXPECT_EQ(woken.events, "0 sleeps, 1 spins 1, 0 spins 1, ");
  TwoCores early("cortex-m33", {kWfe, kWaits}, {kSev});
  early.Run(0);
  EXPECT_EQ(early.events, "1 spins 1, 0 spins 1, 1 spins 1, ");
}

TEST(Cores, ASpinLockGoesToTheFirstThatReadsIt) {
  Sio sio(2, true);
  EXPECT_EQ(sio.Read(kSecond, CF_SIO_SPINLOCK(3)), 8U);
  EXPECT_EQ(sio.Read(kFirst, CF_SIO_SPINLOCK(3)), 0U);
  EXPECT_EQ(sio.Read(kFirst, CF_SIO_SPINLOCK_ST), 8U);
  EXPECT_TRUE(sio.Write(kSecond, CF_SIO_SPINLOCK(3), 0));
  EXPECT_EQ(sio.Read(kFirst, CF_SIO_SPINLOCK(3)), 8U);
  EXPECT_FALSE(sio.Read(kFirst, CF_SIO + 4));
}

TEST(Cores, AFifoKeepsItsOrderAndInterruptsUntilItIsEmptyAndItsErrorsAreCleared) {
  Sio sio(2, true);
  for (uint32_t i = 0; i < 9; ++i) sio.Write(kFirst, CF_SIO_FIFO_WR, i);
  EXPECT_EQ(sio.Read(kFirst, CF_SIO_FIFO_ST), 4U);
  EXPECT_EQ(sio.Lines(kFirst), 1U << 15);
  for (uint32_t i = 0; i < 8; ++i) {
    EXPECT_EQ(sio.Lines(kSecond), 1U << 16);
    EXPECT_EQ(sio.Read(kSecond, CF_SIO_FIFO_RD), i);
  }
  sio.Write(kFirst, CF_SIO_FIFO_ST, 0);
  EXPECT_EQ(sio.Lines(kFirst) | sio.Lines(kSecond), 0U);
}

TEST(Cores, ASoftwareInterruptGoesToItsTargetsAndNamesItsSender) {
  const GicAddresses at = {0x1000, 0x100};
  Gic gic(at, 5, kSecond, 4);
  gic.OnWriteOf(kFirst, at.distributor, 4, 1);
  gic.Write(at.cpu_interface, 4, 1);
  gic.Write(at.cpu_interface + 4, 4, 0xff);
  EXPECT_FALSE(gic.OnWriteOf(kFirst, at.distributor + 0xf00, 4, 0x00040007));
  EXPECT_FALSE(gic.OnWriteOf(kFirst, at.distributor + 0xf00, 4, 0x02000007));
  EXPECT_TRUE(gic.OnWriteOf(Core{3}, at.distributor + 0xf00, 4, 0x00020007));
  EXPECT_TRUE(gic.OnWriteOf(Core{2}, at.distributor + 0xf00, 4, 0x01000007));
  for (const uint32_t expected : {0x807U, 0xc07U, 1023U}) {
    EXPECT_EQ(gic.Read(at.cpu_interface + 0xc, 4), expected);
    gic.Write(at.cpu_interface + 0x10, 4, expected);
  }
}

}  // namespace
}  // namespace ctxfuzz
