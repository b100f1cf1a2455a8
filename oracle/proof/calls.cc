// The functions that a proof does not run, but takes to do what their contracts say.
#include <fmt/core.h>

#include <utility>

#include "oracle/proof/run.h"

namespace ctxfuzz::proof {

constexpr uint32_t kLargestAllocation = 4096;

// As from any C function that leaves the port's data alone.
void Run::ReturnFromCall() {
  if (!Decide(Equals(Masked(cpu_.r[kSp], 7), 0)))
    throw Stuck{"it calls a C function with an sp that is no multiple of 8"};
  ClobberBelow(cpu_.r[kSp]);
  const Term back = cpu_.r[kLr];
  for (const int i : {0, 1, 2, 3, 12, static_cast<int>(kLr)}) cpu_.r[i] = Unknown();
  cpu_.SetFlags(Unknown(), 0xf80f0000);
  // If its frame is still to be filled, a task's FP registers are safe there.
  if (port_.uses_fpu && !cpu_.lazy_area) {
    for (size_t i = 0; i < cpu_.s.size(); ++i) {
      if (i < 16 || i >= 32) cpu_.s[i] = Unknown();
    }
    cpu_.fpscr = Merged(cpu_.fpscr, Unknown(), 0xf800009f & cpu_.fpscr_bits());
    if (port_.target->thumb_only()) cpu_.fpca = Fold(cpu_.fpca || BitOf(Unknown(), 0));
  }
  cpu_.Jump(back);
}

void Run::CallKernel(bool selects) {
  const bool chooses = selects && port_.next == 0;
  if (selected_) throw Stuck{"a call of the kernel after it has chosen a task is not modelled"};
  if (current_ && port_.next == 0 &&
      !Decide(*current_ ==
              (scenario_.routine == Scenario::Routine::kStart ? incoming() : setting_.old_task).id))
    throw Stuck{"it changes the kernel's current task before it calls the kernel"};
  ReturnFromCall();
  dispatched_ |= !selects;
  selected_ |= chooses;
  if (chooses) current_ = incoming().id;
  if (chooses && port_.contract == Contract::kPreemptive) cpu_.r[0] = incoming().id;
}

void Run::Allocate(bool zeroes) {
  const uint64_t size = uint64_t{Resolve(cpu_.r[0], "the size that it allocates")} *
                        (zeroes ? Resolve(cpu_.r[1], "the size that it allocates") : 1);
  const std::optional<ControlBlock>& block = setting_.block;
  if (scenario_.routine != Scenario::Routine::kInit || allocated_ != 0 || size == 0 ||
      size > kLargestAllocation ||
      (block && !(block->from_heap && std::cmp_equal(size, block->limit)))) {
    throw Stuck{fmt::format(
        "the heap is modelled only for one block in ctxInit, of one size up to {} bytes",
        kLargestAllocation)};
  }
  ReturnFromCall();
  allocated_ = static_cast<int32_t>(size);
  cpu_.r[0] = incoming().block;
  memory.areas.back().limit = allocated_;
  for (uint32_t offset = 0; zeroes && offset + 4 <= size; offset += 4)
    Store(Plus(incoming().block, offset), 4, Number(0));
}

}  // namespace ctxfuzz::proof
