#include "fuzz/kernel/search/swarm.h"

namespace ctxfuzz {
namespace {

// `chance` is each operation's, in percent, of being on the menu.
void FillMenus(const Guest& guest, bool preemptive, int chance, Random& random, Swarm& swarm) {
  for (const Operation& operation : kOperations) {
    const auto& weight = operation.weight;
    // Without tasks to play with, little else is of use.
    const int own_chance = operation.code == Opcode::kCreate ? std::max(chance, 80) : chance;
    if (guest.Offers(operation.code) && random.Percent(own_chance)) {
      swarm.of_tasks.Add(operation.code, preemptive ? weight.preemptive : weight.cooperative);
    }
    const bool offered =
        operation.code == Opcode::kTick || guest.from_handler[Index(operation.code)] != 0;
    if (weight.handler != 0 && offered && random.Percent(std::max(chance, 60))) {
      swarm.of_handlers.Add(operation.code, 2 * weight.handler);
    }
  }
  swarm.of_tasks.Add(preemptive ? Opcode::kWork : Opcode::kYield, swarm.of_tasks.empty() ? 1 : 0);
  swarm.of_handlers.Add(Opcode::kWork,
                        chance == 100 || swarm.of_handlers.empty() || random.Percent(30) ? 3 : 0);
}

}  // namespace

Swarm WholeSwarm(const Guest& guest, bool preemptive) {
  Swarm swarm;
  Random unused(0);
  FillMenus(guest, preemptive, 100, unused, swarm);
  return swarm;
}

Swarm DrawSwarm(const Guest& guest, bool preemptive, Random& random) {
  constexpr int kChances[] = {25, 25, 40, 60, 100};
  constexpr int kTasks[] = {2, 3, 4, 5, 6, 8, 8, kMaxTasks};
  constexpr uint8_t kWaits[] = {kForever, kForever, 1, 2, 4, 7};
  Swarm swarm;
  FillMenus(guest, preemptive, random.Pick(kChances), random, swarm);
  if (preemptive) swarm.tasks = random.Pick(kTasks);
  if (random.Percent(60)) swarm.object = random.Below(kSemaphores);
  if (random.Percent(25)) swarm.priority = Level(random.Between(1, 2));
  if (random.Percent(50)) swarm.timeout = random.Pick(kWaits);
  swarm.at_rest = random.Pick(std::array{0, 10, 25, 60});
  // The oracle is at its strictest when nothing races, so many sequences have no race at all.
  const bool calm = random.Percent(40);
  swarm.blind = calm ? 0 : random.Pick(std::array{0, 10, 40});
  swarm.aimed = calm ? 0 : random.Pick(std::array{10, 25, 60});
  swarm.preempts = random.Pick(std::array{0, 15, 50});
  swarm.storms = random.Percent(8);
  swarm.varies_registers = !preemptive || random.Percent(40);
  return swarm;
}

}  // namespace ctxfuzz
