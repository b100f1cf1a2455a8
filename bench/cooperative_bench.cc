// What the checks cost: the same image and sequences under the runner, and on bare Unicorn.
#include <benchmark/benchmark.h>

#include <cstring>

#include "bench/support.h"
#include "emu/unicorn/engine/engine.h"
#include "emu/unicorn/open.h"
#include "fuzz/kernel/search/search.h"
#include "fuzz/kernel/triage/tuning.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

constexpr int kSequences = 2000;
constexpr int kStackSize = 40960;

// Unicorn with one hook, which hands each task its next call. It predicts and compares nothing.
class BareRun : private Bus {
 public:
  BareRun(const KernelBuild& build, Runner& runner)
      : guest_(runner.guest()), engine_(OrDie(Engine::Open(*build.target, *build.image, *this))) {
    const uc_cb_hookcode_t step = [](uc_engine*, uint64_t, uint32_t, void* self) {
      static_cast<BareRun*>(self)->NextCall();
    };
    const uint32_t address = build.image->Find("cf_step")->address;
    engine_->AddHook(UC_HOOK_CODE, step, this, address, address);
    engine_->Set(UC_ARM_REG_SP, CF_RAM_BASE + CF_RAM_SIZE);
    engine_->Set(UC_ARM_REG_PC, build.image->entry());
    std::memcpy(engine_->Ram(guest_.first_task, sizeof(cf_first_task)),
                runner.machine().Ram(guest_.first_task, sizeof(cf_first_task)),
                sizeof(cf_first_task));
    engine_->Run();
    registers_ = engine_->SaveRegisters();
    const uint8_t* ram = engine_->Ram(CF_DATA_BASE, 0);
    data_.assign(ram, ram + (build.image->data_end() - CF_DATA_BASE));
  }

  void Run(std::span<const TimelineEvent> calls) {
    calls_ = calls;
    std::ranges::copy(data_, engine_->Ram(CF_DATA_BASE, 0));
    engine_->RestoreRegisters(registers_);
    CHECK(engine_->Run() == UC_ERR_OK && calls_.empty());
  }

 private:
  uint32_t BusRead(uint32_t, unsigned) override { return 0; }
  void BusWrite(uint32_t, unsigned, uint32_t) override {}

  void NextCall() {
    if (calls_.empty()) return engine_->RequestStop();
    const TimelineEvent& next = calls_.front();
    calls_ = calls_.subspan(1);
    auto* mailboxes = reinterpret_cast<cf_mailbox*>(engine_->Ram(guest_.mailboxes, 0));
    cf_mailbox& mailbox = mailboxes[Index(next.task)];
    std::copy_n(next.arguments.begin(), 4, mailbox.arguments);
    mailboxes[Index(next.call.task)].fifth_argument = next.arguments[4];
    mailbox.float_use = guest_.uses_fpu ? CF_FLOAT_REGISTERS : CF_FLOAT_NONE;
    // From the same depth as under the runner.
    uint32_t& entry_sp = entry_sps_[Index(next.task)];
    if (entry_sp == 0) entry_sp = mailbox.out_sp;
    if (next.call.code == Opcode::kCreate) entry_sps_[Index(next.call.task)] = 0;
    mailbox.in_sp = entry_sp - 8 - std::min(8 * next.asked.depth % kStackSize, kStackSize - 2400);
    mailbox.function = guest_.from_task[static_cast<int>(next.call.code)];
    mailbox.return_address = guest_.task_entries[Index(next.task)];
  }

  const Guest& guest_;
  std::unique_ptr<Engine> engine_;
  Engine::Registers registers_;
  std::vector<uint8_t> data_;
  std::array<uint32_t, kMaxTasks> entry_sps_{};
  std::span<const TimelineEvent> calls_;
};

void CheckedAgainstBare(benchmark::State& state, const char* target) {
  KernelUnderTest kernel = ReferenceKernel(false);
  kernel.traits.preserve_fpscr = false;
  const KernelBuild build = BuildWithGcc(kernel, target);
  const Mutator mutator = OrDie(TuneMutator(build));
  std::vector<TimelineEvent> timeline;
  const auto recorder = OrDie(build.Open({.timeline = &timeline}));
  std::vector<Sequence> sequences;
  std::vector<std::vector<TimelineEvent>> calls;
  double operations = 0;
  for (Random random(1); sequences.size() < kSequences;) {
    CHECK(!recorder->Run(sequences.emplace_back(mutator.Generate(random))));
    std::erase_if(timeline,
                  [](const auto& event) { return event.kind != TimelineEvent::Kind::kCall; });
    operations += static_cast<double>(calls.emplace_back(timeline).size());
  }
  Coverage coverage;
  const auto checked = OrDie(build.Open({.coverage = &coverage}));
  BareRun bare(build, *recorder);
  double checked_seconds = 0;
  double bare_seconds = 0;
  for ([[maybe_unused]] auto iteration : state) {
    checked_seconds += CpuTimeOf([&] {
      for (const Sequence& sequence : sequences) {
        CHECK(!checked->Run(sequence));
        coverage.KeepAll();
      }
    });
    bare_seconds += CpuTimeOf([&] {
      for (const auto& sequence : calls) bare.Run(sequence);
    });
  }
  operations *= static_cast<double>(state.iterations());
  const SearchResult fuzzed = OrDie(Search(kernel, {build}, {.runs = 40'000, .seed = 1}, nullptr));
  state.counters["checked_ops"] = operations / checked_seconds;
  state.counters["bare_ops"] = operations / bare_seconds;
  state.counters["checked/bare"] = bare_seconds / checked_seconds;
  state.counters["fuzzing_ops"] =
      static_cast<double>(fuzzed.counts.operations) / fuzzed.cpu_seconds;
  state.SetLabel("Unicorn " + UnicornVersion());
}

BENCHMARK_CAPTURE(CheckedAgainstBare, cortex_m3, "cortex-m3")->Iterations(10);
BENCHMARK_CAPTURE(CheckedAgainstBare, cortex_m4f, "cortex-m4f")->Iterations(10);

}  // namespace
}  // namespace ctxfuzz
