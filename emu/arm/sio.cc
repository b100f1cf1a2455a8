// From the datasheets of the RP2040, section 2.3.1, and the RP2350, section 3.1.
#include "emu/arm/sio.h"

#include <algorithm>
#include <utility>

#include "guest/harness/ctxfuzz_cores.h"

namespace ctxfuzz {
namespace {

constexpr uint8_t kWrittenWhenFull = 4;
constexpr uint8_t kReadWhenEmpty = 8;

// 0 for an address that is no lock's.
uint32_t LockAt(uint32_t address) {
  const uint32_t number = (address - CF_SIO_SPINLOCK(0)) / 4;
  return number < CF_SPINLOCKS ? 1U << number : 0;
}

}  // namespace

std::optional<uint32_t> Sio::Read(Core core, uint32_t address) {
  if (const uint32_t lock = LockAt(address)) return lock & ~std::exchange(locks_, locks_ | lock);
  Inbox& own = inboxes_[Index(core)];
  switch (address) {
    case CF_SIO_CPUID:
      return Index(core);
    case CF_SIO_FIFO_ST:
      return own.errors | (own.size != 0 ? CF_FIFO_VALID : 0) |
             (IsFull(NextOf(core)) ? 0 : CF_FIFO_READY);
    case CF_SIO_FIFO_RD:
      if (own.size == 0) {
        own.errors |= kReadWhenEmpty;
        return 0;
      }
      --own.size;
      std::rotate(own.fifo.begin(), own.fifo.begin() + 1, own.fifo.end());
      return own.fifo.back();
    case CF_SIO_SPINLOCK_ST:
      return locks_;
    case CF_SIO_DOORBELL_OUT_SET:
    case CF_SIO_DOORBELL_OUT_CLR:
      return NextOf(core).doorbell;
    case CF_SIO_DOORBELL_IN_SET:
    case CF_SIO_DOORBELL_IN_CLR:
      return own.doorbell;
    default:
      return std::nullopt;
  }
}

bool Sio::Write(Core core, uint32_t address, uint32_t value) {
  Inbox& own = inboxes_[Index(core)];
  Inbox& next = NextOf(core);
  if (const uint32_t lock = LockAt(address)) {
    locks_ &= ~lock;
  } else if (const uint32_t to = (address - CF_SIO_DOORBELL_SET(0)) / 4;
             std::cmp_less(to, cores_)) {
    inboxes_[to].doorbell |= value;
  } else if (address == CF_SIO_FIFO_ST) {
    own.errors = 0;
  } else if (address == CF_SIO_FIFO_WR && IsFull(next)) {
    own.errors |= kWrittenWhenFull;
  } else if (address == CF_SIO_FIFO_WR) {
    next.fifo[next.size++] = value;
  } else if (address == CF_SIO_DOORBELL_OUT_SET || address == CF_SIO_DOORBELL_IN_SET) {
    (address == CF_SIO_DOORBELL_IN_SET ? own : next).doorbell |= value;
  } else if (address == CF_SIO_DOORBELL_OUT_CLR || address == CF_SIO_DOORBELL_IN_CLR) {
    (address == CF_SIO_DOORBELL_IN_CLR ? own : next).doorbell &= ~value;
  } else {
    return false;
  }
  return true;
}

uint32_t Sio::Lines(Core core) const {
  const Inbox& own = inboxes_[Index(core)];
  const int fifo_line = rp2040_ ? CF_RP2040_FIFO_LINE(Index(core)) : CF_RP2350_FIFO_LINE;
  return (own.size != 0 || own.errors != 0 ? 1U << fifo_line : 0) |
         (own.doorbell != 0 ? 1U << CF_DOORBELL_LINE : 0);
}

}  // namespace ctxfuzz
