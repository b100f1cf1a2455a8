#include "fuzz/kernel/run/recorder.h"

namespace ctxfuzz {

void Recorder::Log(TimelineEvent event) {
  if (options_.trace != nullptr && event.kind != TimelineEvent::Kind::kReturn) {
    const bool call = event.kind == TimelineEvent::Kind::kCall;
    options_.trace->Note(machine_, call ? fmt::format("step {}, task {}: {}", event.step,
                                                      Index(event.task), event.text)
                                        : event.text);
  }
  if (options_.observer != nullptr) options_.observer->OnEvent(event);
  options_.timeline->push_back(std::move(event));
}

// The lower half of the counters is for the guest's branches.
void Recorder::Cover(uint32_t kind, uint32_t feature) {
  const size_t half = options_.coverage.size() / 2;
  if (half != 0)
    options_.coverage[half + ((feature * 4 + kind) * 0x9e3779b1 >> 12 & (half - 1))] = 1;
}

void Recorder::CoverRest(const KernelOracle& oracle, TaskId task) {
  const Scheduler& scheduler = oracle.scheduler();
  const State& state = scheduler.states()[0];
  const int waiters = state.waiting == 0 ? 0 : std::has_single_bit(state.waiting) ? 1 : 2;
  Cover(0, Index(scheduler.calls()[Index(task)].code) | std::bit_width(state.order_size) << 5 |
               waiters << 8 | (state[task].urgency.low != state[task].base) << 10 |
               (scheduler.states().size() > 1) << 11);
}

}  // namespace ctxfuzz
