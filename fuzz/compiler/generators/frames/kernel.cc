// What kernels and drivers do: critical sections, barriers, atomics, device registers, bit-fields
// and intrusive lists.
#include <algorithm>

#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

constexpr Prelude::Role kOwn = Prelude::Role::kOwn;

struct Width {
  const char* type;
  int bytes;
  uint64_t mask;
};

constexpr Width kWidths[kDevices] = {{"u32", 4, 0xffffffff},
                                     {"unsigned char", 1, 0xff},
                                     {"unsigned short", 2, 0xffff},
                                     {"unsigned long long", 8, ~uint64_t{0}}};

void WriteCriticalSection(Writer& w, const Statement& statement, Random&) {
  const std::string saved = w.Fresh("m");
  std::pair<const char*, const char*> code = {"", ""};
  if (w.dialect.microcontroller) {
    code = {R"(mrs %0, primask\ncpsid i)", "msr primask, %0"};
  } else if (w.dialect.atomic_bytes != 0 && !w.dialect.thumb1) {
    code = {R"(mrs %0, cpsr\ncpsid i)", "msr cpsr_c, %0"};
  }
  w.Block(fmt::format(R"(u32 {0}; __asm__ volatile("{1}" : "=r"({0}) :: "memory"); {{)", saved,
                      code.first),
          statement.body, 1,
          fmt::format(R"(}} __asm__ volatile("{}" :: "r"({}) : "memory");)", code.second, saved));
}

void WriteBarrier(Writer& w, const Statement& statement, Random&) {
  w.Line(
      fmt::format("__atomic_{}_fence(__ATOMIC_SEQ_CST);", Bit(statement, 0) ? "signal" : "thread"));
}

void WriteAtomic(Writer& w, const Statement& statement, Random& random) {
  using L = uint64_t;
  struct Update {
    const char* builtin;
    L (*model)(L old, L operand);
  };
  static constexpr Update kUpdates[] = {{"fetch_add", [](L a, L b) { return a + b; }},
                                        {"fetch_sub", [](L a, L b) { return a - b; }},
                                        {"fetch_or", [](L a, L b) { return a | b; }},
                                        {"fetch_nand", [](L a, L b) { return ~(a & b); }},
                                        {"exchange_n", [](L, L b) { return b; }}};
  constexpr const char* kOrders[] = {"__ATOMIC_SEQ_CST", "__ATOMIC_RELAXED", "__ATOMIC_ACQUIRE"};
  const size_t index = statement.amount & 3;
  const Width& width = kWidths[index];
  // The runtime has the rest, but the older ABIs would pass it 8 bytes in other registers.
  if (width.bytes > std::max(4, w.dialect.atomic_bytes)) return;
  const std::string name = fmt::format("shared{}", index);
  w.prelude.Add(kOwn,
                fmt::format("{} {} __attribute__((aligned({})));", width.type, name, width.bytes));
  L& object = w.model.atomics[index];
  const Value operand = w.AnyInteger(random);
  const char* order = random.Pick(kOrders);
  const auto old = static_cast<uint32_t>(object);
  if (Bit(statement, 2)) {
    const Value guess = Bit(statement, 3) ? w.AnyInteger(random) : Value{"0", 0};
    const std::string expected = w.Fresh("e");
    const bool swaps = (guess.value & width.mask) == object;
    if (swaps) object = operand.value & width.mask;
    const Value swapped = {
        fmt::format("__atomic_compare_exchange_n(&{}, &{}, {}, 0, {}, __ATOMIC_RELAXED)", name,
                    expected, operand.text, order),
        swaps ? 1U : 0U};
    w.Line(fmt::format("{} {} = {}; {}", width.type, expected, guess.text,
                       w.Accumulate(random, swapped)));
    w.KeepAlive({"(u32)" + expected, old});
  } else {
    const Update& update = random.Pick(kUpdates);
    object = update.model(object, operand.value) & width.mask;
    w.Line(w.Accumulate(
        random,
        {fmt::format("__atomic_{}(&{}, {}, {})", update.builtin, name, operand.text, order), old}));
  }
  if (Bit(statement, 5)) {
    const Value stored = w.AnyInteger(random);
    object = stored.value & width.mask;
    w.Line(fmt::format("__atomic_store_n(&{}, {}, __ATOMIC_SEQ_CST);", name, stored.text));
  }
  if (Bit(statement, 4)) {
    w.Line(w.Accumulate(random, {fmt::format("__atomic_load_n(&{}, {})", name, order),
                                 static_cast<uint32_t>(object)}));
  }
}

void WriteDevice(Writer& w, const Statement& statement, Random& random) {
  const size_t index = statement.amount & 3;
  const Width& width = kWidths[index];
  const std::string name = fmt::format("device{}", index);
  w.prelude.Add(kOwn, fmt::format("volatile {} {};", width.type, name));
  uint64_t& device = w.model.devices[index];
  const Value value = w.AnyInteger(random);
  const auto old = static_cast<uint32_t>(device);
  uint32_t reads = 1;
  uint32_t writes = 0;
  switch (random.Below(7)) {
    case 0:
      w.Line(fmt::format("{} = {};", name, value.text));
      device = value.value & width.mask;
      std::swap(reads, writes);
      break;
    case 1:
      w.Line(fmt::format("{} |= {};", name, value.text));
      device |= value.value & width.mask;
      writes = 1;
      break;
    case 2:
      w.Line(fmt::format("{0} = {0};", name));
      writes = 1;
      break;
    case 3:
      w.Line(fmt::format("(void){};", name));
      break;
    case 4:
      w.Line(w.Accumulate(random, {fmt::format("{} >> 4 & 15", name), old >> 4 & 15}));
      break;
    case 5:
      w.Line(w.Accumulate(random, {fmt::format("{} & 1 ? {} : 5", value.text, name),
                                   (value.value & 1) != 0 ? old : 5}));
      reads = value.value & 1;
      break;
    default:
      w.Line(w.Accumulate(random, {fmt::format("(signed char){}", name),
                                   static_cast<uint32_t>(static_cast<int8_t>(old))}));
  }
  w.model.counts.reads[index] += reads;
  w.model.counts.writes[index] += writes;
}

void WriteBitFields(Writer& w, const Statement& statement, Random& random) {
  constexpr int kBits[] = {1, 3, 12, 9};
  w.prelude.Add(kOwn, "struct { u32 a : 1, b : 3, c : 12, d : 9; } flags;");
  std::string stores;
  for (int i = 0; i < 4; ++i) {
    const Value value = random.Percent(50) ? w.AnyInteger(random) : Value{"1", 1};
    if (!Bit(statement, i)) continue;
    w.model.fields[i] = value.value & ((1U << kBits[i]) - 1);
    stores += fmt::format("flags.{:c} = {}; ", static_cast<char>('a' + i), value.text);
  }
  const size_t read = random.Below(4);
  w.Line(stores + w.Accumulate(random, {fmt::format("flags.{:c}", static_cast<char>('a' + read)),
                                        w.model.fields[read]}));
}

// Moves a task to the front of a circular list, then finds the last one from its link.
void WriteList(Writer& w, const Statement&, Random& random) {
  w.prelude.Add(kOwn,
                "struct link { struct link *next, *prev; } ready = {&ready, &ready}; "
                "struct task { u32 id; struct link link; } tasks[4] = {{1}, {2}, {3}, {4}};");
  const Value which = w.AnyInteger(random);
  std::vector<uint32_t>& list = w.model.list;
  std::erase(list, which.value & 3);
  list.insert(list.begin(), which.value & 3);
  w.Line(fmt::format(
      "{{ struct link *l = &tasks[{} & 3].link; "
      "if (l->next) l->next->prev = l->prev, l->prev->next = l->next; "
      "l->next = ready.next; l->prev = &ready; ready.next->prev = l; ready.next = l; }}",
      which.text));
  w.Line(w.Accumulate(
      random, {"((struct task *)((char *)ready.prev - __builtin_offsetof(struct task, link)))->id",
               list.back() + 1}));
}

// Finding one may be a call that keeps more registers than others do, and that no source shows.
void WriteThreadLocal(Writer& w, const Statement& statement, Random& random) {
  constexpr const char* kDeclarations[] = {
      "__thread u32 own0;", "static __thread u32 own1;",
      R"(__thread u32 own2 __attribute__((tls_model("initial-exec")));)",
      R"(__thread u32 own3 __attribute__((tls_model("local-exec"), aligned(16)));)"};
  const size_t index = statement.amount;
  w.prelude.Add(kOwn, kDeclarations[index]);
  const Value value = w.AnyInteger(random);
  uint32_t& own = w.model.thread_locals[index];
  own += value.value;
  w.Line(fmt::format("own{} += {}; {}", index, value.text,
                     w.Accumulate(random, {fmt::format("own{}", index), own})));
}

constexpr StatementKind kKernelKinds[] = {
    {"critical-section", WriteCriticalSection, 2, kHasBody},
    {"barrier", WriteBarrier, 1, 0, 1},
    {"atomic", WriteAtomic, 6, 0, 6},
    {"device", WriteDevice, 4, 0, 2},
    {"bit-field", WriteBitFields, 2, 0, 4},
    {"list", WriteList, 1},
    {"thread-local", WriteThreadLocal, 4, 0, 2},
};

}  // namespace

std::span<const StatementKind> KernelStatements() { return kKernelKinds; }

}  // namespace ctxfuzz::programs::frames
