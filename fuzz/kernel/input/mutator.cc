#include "fuzz/kernel/input/mutator.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// How often each is listed is how often it is drawn.
struct Menu {
  using enum OpKind;
  static constexpr OpKind kCooperative[] = {
      kCreate, kCreate,      kCreate,   kExit,     kYield,    kYield,    kSuspend,
      kResume, kSetPriority, kSwitchTo, kSwitchTo, kSwitchTo, kSwitchTo, kSwitchTo};
  static constexpr OpKind kPreemptive[] = {
      kCreate,    kCreate,      kCreate,    kExit,        kYield,      kYield,
      kSuspend,   kResume,      kResume,    kDelay,       kDelay,      kDelay,
      kTake,      kTake,        kGive,      kSetPriority, kWork,       kWork,
      kLockMutex, kLockMutex,   kLockMutex, kUnlockMutex, kToggleLock, kCompute,
      kIncrement, kSetPriority, kLockMutex, kIncrement,   kYield,      kYield};
};

constexpr InterruptKind kInterrupts[] = {
    InterruptKind::kTick, InterruptKind::kTick,   InterruptKind::kTick,  InterruptKind::kGive,
    InterruptKind::kGive, InterruptKind::kResume, InterruptKind::kPlain, InterruptKind::kUrgent};

// No workload is longer than this, at -O2.
constexpr uint32_t kWorkloadLength = 32;

// Each power of two is as likely as the next.
uint32_t AnySize(Random& random, int bits) {
  return random.Below(uint64_t{2} << random.Below(bits));
}

}  // namespace

Mutator::Mutator(bool preemptive, std::vector<uint32_t> constants, uint32_t typical_length)
    : preemptive_(preemptive),
      constants_(std::move(constants)),
      typical_length_(std::clamp<uint32_t>(typical_length, 32, 8192)) {}

uint16_t Mutator::RandomDelay(Random& random) const {
  const uint32_t limits[] = {kWorkloadLength, typical_length_ / 2, typical_length_,
                             2 * typical_length_};
  return random.Below(random.Pick(limits));
}

OpInterrupt Mutator::RandomInterrupt(Random& random) const {
  OpInterrupt interrupt = {.after = RandomDelay(random),
                           .kind = random.Pick(kInterrupts),
                           .high_line = random.Percent(50),
                           .uses_fpu = random.Percent(40),
                           .arg = static_cast<uint8_t>(random.Word())};
  // Late enough to wait for the kernel's rest, where the oracle is at its strictest.
  if (random.Percent(25)) interrupt.after = std::min<uint32_t>(4 * typical_length_, UINT16_MAX);
  if (interrupt.kind >= InterruptKind::kPlain && !random.Percent(2)) interrupt.arg = 0;
  return interrupt;
}

void Mutator::ChooseValues(Op& op, Random& random) const {
  op.values = static_cast<Values>(random.Between(1, 3));
  op.mask = random.Percent(50)   ? 0xffff
            : random.Percent(50) ? random.Word()
                                 : 0x101 << random.Below(8);
  op.value = random.Word();
  if (op.values != Values::kLiteral || constants_.empty()) return;
  const uint32_t constant = random.Pick(constants_);
  const uint32_t variants[] = {constant,       constant,
                               constant,       -constant,
                               ~constant,      constant + 1,
                               constant - 1,   constant << random.Below(32),
                               constant << 16, op.value << 16 | constant};
  op.value = random.Pick(variants);
}

Op Mutator::RandomOp(Random& random) const {
  Op op = {.kind = preemptive_ ? random.Pick(Menu::kPreemptive) : random.Pick(Menu::kCooperative),
           .task = static_cast<uint8_t>(random.Word()),
           .arg = static_cast<uint8_t>(random.Word()),
           .integer_only = random.Percent(preemptive_ ? 40 : 15)};
  if (random.Percent(50)) op.stack_trim = random.Below(32);
  if (random.Percent(60)) op.depth = AnySize(random, random.Percent(80) ? 6 : 13);
  if (random.Percent(30)) ChooseValues(op, random);
  for (OpInterrupt& interrupt : op.interrupts) {
    if (!preemptive_ || !random.Percent(35)) break;
    interrupt = RandomInterrupt(random);
  }
  return op;
}

Sequence Mutator::Generate(Random& random) const {
  Sequence sequence(random.Between(4, 64));
  for (Op& op : sequence) op = RandomOp(random);
  // Tasks to play with come first.
  const size_t tasks =
      std::min<size_t>(1 + AnySize(random, preemptive_ ? 3 : 5), sequence.size() / 2);
  for (size_t i = 0; i < tasks; ++i) sequence[i].kind = OpKind::kCreate;
  if (!preemptive_) return sequence;
  if (random.Percent(25)) sequence[0].kind = OpKind::kSetClock;
  // Variety between sequences, not only within them: some are calm, some tick all the time, some
  // have one priority, and some dwell on a few kinds of operation.
  const bool calm = random.Percent(30);
  const bool level = random.Percent(25);
  const bool ticking = random.Percent(25);
  const OpKind favourites[] = {random.Pick(Menu::kPreemptive), random.Pick(Menu::kPreemptive)};
  const int bias = random.Percent(50) ? 50 : 0;
  for (size_t i = 0; i < sequence.size(); ++i) {
    Op& op = sequence[i];
    if (i > tasks && random.Percent(bias)) op.kind = random.Pick(favourites);
    if (level && (op.kind == OpKind::kCreate || op.kind == OpKind::kSetPriority)) op.arg = 1;
    if (ticking) op.interrupts[0] = OpInterrupt{RandomDelay(random), InterruptKind::kTick};
    if (calm) {
      op.interrupts = {op.interrupts[0]};
      op.interrupts[0].after = UINT16_MAX;
    }
  }
  return sequence;
}

void Mutator::Retime(Sequence& sequence, Random& random) const {
  for (Op& op : sequence) {
    for (OpInterrupt& interrupt : op.interrupts) {
      if (interrupt.kind == InterruptKind::kNone || random.Percent(30)) continue;
      interrupt.after = random.Percent(50) ? RandomDelay(random)
                                           : std::max(0, interrupt.after + random.Between(-8, 8));
    }
  }
}

void Mutator::MutateOnce(Sequence& sequence, Random& random) const {
  const auto place = sequence.begin() + random.Below(sequence.size());
  const auto end = place + std::min<ptrdiff_t>(random.Between(1, 6), sequence.end() - place);
  OpInterrupt& interrupt = place->interrupts[AnySize(random, 2) % place->interrupts.size()];
  switch (random.Below(preemptive_ ? 14 : 9)) {
    case 0:
    case 1:
      sequence.insert(place + random.Below(2), RandomOp(random));
      break;
    case 2:
      if (end - place < std::ssize(sequence)) sequence.erase(place, end);
      break;
    case 3: {
      const Sequence copy(place, end);
      sequence.insert(end, copy.begin(), copy.end());
      break;
    }
    case 4:
      *place = RandomOp(random);
      break;
    case 5:
      (random.Percent(50) ? place->task : place->arg) = random.Word();
      break;
    case 6:
      ChooseValues(*place, random);
      break;
    case 7:
      place->depth = AnySize(random, 13);
      break;
    case 8:
      std::generate_n(std::back_inserter(sequence), random.Between(1, 8),
                      [&] { return RandomOp(random); });
      break;
    case 9:
    case 10:
      interrupt = RandomInterrupt(random);
      break;
    case 11:
      interrupt.after = RandomDelay(random);
      break;
    case 12:
      interrupt.after = std::max(0, interrupt.after + random.Between(-4, 4));
      break;
    default:
      interrupt = {};
  }
}

void Mutator::Mutate(Sequence& sequence, Random& random) const {
  // A loop costs as much as a hundred other sequences, so few are kept, or made.
  if (!random.Percent(5))
    std::erase_if(sequence, [](const Op& op) { return op.kind == OpKind::kLoop; });
  if (sequence.empty() || random.Percent(25)) {
    sequence = Generate(random);
  } else {
    for (uint32_t count = 1 + AnySize(random, 3); count > 0; --count) MutateOnce(sequence, random);
  }
  if (random.Below(preemptive_ ? 400 : 100) == 0) {
    const Op loop = {.kind = OpKind::kLoop,
                     .task = static_cast<uint8_t>(random.Word()),
                     .value = random.Below(random.Percent(25) ? kMaxLoopCount : 700)};
    sequence.insert(sequence.begin() + 1 + random.Below(sequence.size()), loop);
  }
  if (sequence.size() > kMaxOps) sequence.resize(kMaxOps);
}

std::vector<Sequence> SmokeSequences(bool preemptive) {
  const Op create = {.kind = OpKind::kCreate, .task = 1, .arg = 1};
  if (!preemptive) {
    return {{create, {.kind = OpKind::kSwitchTo, .task = 1}, {.kind = OpKind::kSwitchTo}},
            {create,
             {.kind = OpKind::kYield},
             {.kind = OpKind::kYield, .depth = 3},
             {.kind = OpKind::kSwitchTo}}};
  }
  const auto interrupted = [](InterruptKind kind) {
    return Op{.interrupts = {{{.after = 22, .kind = kind, .uses_fpu = 1}}}};
  };
  const Op ticked = interrupted(InterruptKind::kTick);
  return {{create, {.kind = OpKind::kYield}, {.kind = OpKind::kYield}},
          {interrupted(InterruptKind::kPlain),
           create,
           ticked,
           ticked,
           ticked,
           {},
           {.kind = OpKind::kYield}},
          {create,
           {.kind = OpKind::kDelay, .arg = 1},
           {.kind = OpKind::kTake},
           {.kind = OpKind::kLockMutex},
           {.kind = OpKind::kUnlockMutex}}};
}

std::vector<Sequence> WorkloadSweeps() {
  // From the start of a call to the end of the longest workload, which fills 32 FP registers.
  constexpr int kInstructions = 90;
  constexpr int kPerSequence = 30;
  // Task 1 is the most urgent, and waits for the interrupt. Task 2 is more urgent than task 0.
  const Op waiter = {.kind = OpKind::kCreate, .task = 1, .arg = 3};
  const Op wait = {.kind = OpKind::kTake, .arg = 3};
  const Op integer_task = {.kind = OpKind::kCreate, .task = 2, .arg = 2, .integer_only = 1};
  struct Variant {
    Op work;
    bool integer_only;
    int instructions;
  };
  const Variant variants[] = {{{.arg = 2}, false, kInstructions},
                              {{.arg = 2}, true, kPerSequence},
                              {{.arg = 12}, false, 2 * kPerSequence},
                              {{.kind = OpKind::kIncrement}, false, kPerSequence}};
  std::vector<Sequence> sequences;
  for (const Variant& variant : variants) {
    for (int after = 0; after < variant.instructions; ++after) {
      if (after % kPerSequence == 0) {
        sequences.push_back({waiter, wait});
        if (variant.integer_only) sequences.back().push_back(integer_task);
      }
      Op work = variant.work;
      work.interrupts[0] = {.after = static_cast<uint16_t>(after), .kind = InterruptKind::kGive};
      // The waiter overwrites all that it can before it waits again.
      sequences.back().insert(sequences.back().end(), {work, {.kind = variant.work.kind}, wait});
    }
  }
  return sequences;
}

}  // namespace ctxfuzz
