#include "fuzz/kernel/run/recorder.h"

namespace ctxfuzz {

void Recorder::Log(TimelineEvent event) {
  event.core = machine_.core();
  if (options_.trace != nullptr && event.kind != TimelineEvent::Kind::kReturn) {
    const bool call = event.kind == TimelineEvent::Kind::kCall;
    options_.trace->Note(machine_, call ? fmt::format("step {}, task {}: {}", event.step,
                                                      Index(event.task), event.text)
                                        : event.text);
  }
  if (options_.observer != nullptr) options_.observer->OnEvent(event);
  options_.timeline->push_back(std::move(event));
}

}  // namespace ctxfuzz
