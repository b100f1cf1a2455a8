#include "fuzz/kernel/search/swarm.h"

#include "fuzz/kernel/input/mutator.h"

namespace ctxfuzz {
namespace {

// `chance` is each operation's, in percent, of being on the menu.
void FillMenus(const Guest& guest, bool preemptive, int chance, Random& random, Swarm& swarm) {
  for (const Operation& operation : kOperations) {
    if ((swarm.families & Bit(operation.family)) == 0) continue;
    const auto& weight = operation.weight;
    // Without tasks to play with, little else is of use.
    const int own_chance = operation.code == Opcode::kCreate ? std::max(chance, 80)
                           : operation.family == ApiFamily::kCore
                               ? chance
                               : std::max(chance, weight.preemptive >= 8 ? 85 : 50);
    if (guest.Offers(operation.code) && random.Percent(own_chance)) {
      swarm.of_tasks.Add(operation.code, preemptive ? weight.preemptive : weight.cooperative);
    }
    if (weight.handler != 0 && guest.OffersHandlers(operation.code) &&
        random.Percent(std::max(chance, 60))) {
      swarm.of_handlers.Add(operation.code, 2 * weight.handler);
    }
  }
  swarm.of_tasks.Add(preemptive ? Opcode::kWork : Opcode::kYield, swarm.of_tasks.empty() ? 1 : 0);
  swarm.of_handlers.Add(Opcode::kWork,
                        chance == 100 || swarm.of_handlers.empty() || random.Percent(30) ? 3 : 0);
}

}  // namespace

Swarm WholeSwarm(const Guest& guest, bool preemptive, FamilySet families) {
  Swarm swarm;
  swarm.families = families;
  Random unused(0);
  FillMenus(guest, preemptive, 100, unused, swarm);
  return swarm;
}

FamilySet DrawFamilies(FamilySet offered, FamilySet used, bool fresh, Random& random) {
  if (offered == Bit(ApiFamily::kCore)) return offered;
  FamilySet families = used & offered;
  if (random.Percent(fresh ? 60 : 6)) families |= DrawFamily(offered, random);
  // Calls on other tasks matter most when those wait for all sorts of things.
  if (families != Bit(ApiFamily::kCore) && random.Percent(fresh ? 30 : 10))
    families |=
        DrawFamily(offered & (random.Percent(50) ? Bit(ApiFamily::kTasks) : offered), random);
  return families;
}

Swarm DrawSwarm(const Guest& guest, bool preemptive, FamilySet families, Random& random) {
  constexpr int kChances[] = {25, 25, 40, 60, 100};
  constexpr int kTasks[] = {2, 3, 4, 5, 6, 8, 8, kMaxTasks};
  constexpr uint8_t kWaits[] = {kForever, kForever, 1, 2, 4, 7};
  Swarm swarm;
  swarm.families = families;
  FillMenus(guest, preemptive, random.Pick(kChances), random, swarm);
  if (preemptive) swarm.tasks = random.Pick(kTasks);
  const bool has_special_objects = (families & Bit(ApiFamily::kObjects)) != 0;
  if (random.Percent(families == Bit(ApiFamily::kCore) ? 60 : 80))
    swarm.object = random.Below(has_special_objects ? kMutexes : kOrdinaryObjects);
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
