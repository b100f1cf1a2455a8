#include "fuzz/monitor/reference_kernel.h"

namespace ctxfuzz {

std::optional<ConcreteKernel> FindConcreteKernel(const Image& image, Machine& machine) {
  const Symbol* queues = image.Find("ReadyQueue");
  const Symbol* tasks = image.Find("TaskPool");
  const auto words = [&](const Symbol* symbol) {
    return reinterpret_cast<const uint32_t*>(machine.Ram(symbol->address, symbol->size));
  };
  return ConcreteKernel{.curtid = words(image.Find("curtid")),
                        .ready_mask = words(image.Find("readyMask")),
                        .queues = {reinterpret_cast<const ConcreteKernel::Queue*>(words(queues)),
                                   queues->size / sizeof(ConcreteKernel::Queue)},
                        .tasks = reinterpret_cast<const ConcreteKernel::Task*>(words(tasks)),
                        .tasks_address = tasks->address};
}

}  // namespace ctxfuzz
