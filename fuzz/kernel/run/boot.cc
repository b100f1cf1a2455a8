#include "fuzz/kernel/run/boot.h"

#include <cstring>

#include "emu/unicorn/open.h"
#include "fuzz/kernel/run/planner.h"
#include "guest/harness/ctxfuzz_cores.h"
#include "guest/harness/ctxfuzz_gic.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

static_assert(CF_FIRST_INTERRUPT == CF_GIC_FIRST_LINE && CF_TAKE_INTERRUPT == CF_IRQ_TAKE &&
              CF_TICK_INTERRUPT == CF_FIRST_INTERRUPT + CF_LINE_TICK &&
              CF_TASK_MEMORY_SIZE == CF_MAILBOX_SIZE);

constexpr uint32_t kNvicSetEnable = 0xe000e100;
constexpr uint32_t kNvicPriorities = 0xe000e400;
constexpr uint32_t kGicPriorities = 0x400;
// Of a main stack that is not the harness's.
constexpr uint32_t kMainStackSize = 2048;

int PriorityBits(const Target& target, const KernelTraits& traits, const Guest& guest) {
  if (traits.priority_bits != 0) return traits.priority_bits;
  if (guest.binding.priority_bits != 0) return static_cast<int>(guest.binding.priority_bits);
  return target.architecture == Architecture::kV6M ? 2 : 8;
}

void RedirectAll(Machine& machine, const Image& image, std::string_view name, uint32_t to) {
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.defined && symbol.name == name) machine.Redirect(symbol.address, to);
  }
}

// The low line is half way between the high one and the least urgent. The urgent one is at 0.
void EnableLines(Machine& machine, const Target& target, const KernelTraits& traits,
                 const Guest& guest) {
  const uint32_t high = guest.binding.max_call_priority & 0xff;
  const uint32_t low = (high + 0x100) / 2;
  if (target.thumb_only()) {
    const uint32_t others = machine.ReadDevice(kNvicPriorities).value_or(0) & 0xff000000;
    machine.WriteDevice(kNvicPriorities,
                        others | low << 8 * CF_LINE_LOW | high << 8 * CF_LINE_HIGH);
    machine.WriteDevice(kNvicSetEnable, 1 << CF_LINE_LOW | 1 << CF_LINE_HIGH | 1 << CF_LINE_URGENT);
  } else if (const uint32_t distributor = guest.binding.gic_distributor; distributor != 0) {
    // A GIC never signals its very least urgent priority.
    const uint32_t last = 0x100 - (2 << (8 - PriorityBits(target, traits, guest)));
    machine.WriteDevice(distributor + kGicPriorities + CF_FIRST_INTERRUPT,
                        std::min(low, last) << 8 * CF_LINE_LOW | high << 8 * CF_LINE_HIGH |
                            last << 8 * CF_LINE_TICK);
    machine.WriteDevice(distributor + CF_GICD_ISENABLER + CF_FIRST_INTERRUPT / 8,
                        (1 << kLines) - 1);
    machine.WriteDevice(distributor, 1);
    machine.WriteDevice(guest.binding.gic_cpu_interface, 1);
  }
}

void OpenPriorityMask(Machine& machine, const Guest& guest) {
  if (guest.binding.gic_distributor != 0)
    machine.WriteDevice(guest.binding.gic_cpu_interface + CF_GICC_PMR, 0xff);
}

}  // namespace

// A user's kernel may fill each new stack, which takes time. A cooperative port is cheap, and gets
// stacks deep enough to upset one that keeps sp in too few bits.
StackLayout StacksOf(const KernelTraits& traits, const Guest& guest, const Image& image) {
  StackLayout layout = {guest.harness_base + (CF_STACKS_BASE - CF_HARNESS_BASE), 2048, 1280};
  if (guest.binding.isolates_tasks != 0) {
    layout.size = CF_PROTECTED_STACK_SIZE;
    layout.margin = layout.size / 2;
    layout.base += layout.margin;
    layout.has_system_call_stacks = true;
  } else if (traits.reference) {
    layout.size = traits.preemptive ? 4096 : 40960;
    layout.reserve = 2048;
  }
  const uint32_t top = image.map().stack_top;
  layout.others = traits.board ? AddressRange{top - kMainStackSize, kMainStackSize}
                               : AddressRange{layout.end(), top - layout.end()};
  return layout;
}

Result<std::unique_ptr<Machine>> OpenMachineFor(const Target& target, const Image& image,
                                                const KernelTraits& traits, const Guest& guest,
                                                MachineOptions options) {
  const struct cf_binding& binding = guest.binding;
  options.priority_bits = PriorityBits(target, traits, guest);
  if (binding.mpu_regions != 0) options.mpu_regions = static_cast<int>(binding.mpu_regions);
  if (binding.gic_distributor != 0)
    options.gic = {binding.gic_distributor, binding.gic_cpu_interface};
  options.scheduler = guest.scheduler;
  options.cores = guest.cores();
  if (options.cores > 1 && !target.thumb_only() && !options.gic)
    return Fail("several cores of a {} need a GIC, and the binding names none", target.name);
  ASSIGN_OR_RETURN(std::unique_ptr<Machine> machine, OpenMachine(target, image, options));
  if (!traits.board) return machine;
  machine->HurrySysTick(true);
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.is_function && symbol.name.starts_with(kReplacementPrefix))
      RedirectAll(*machine, image, symbol.name.substr(kReplacementPrefix.size()), symbol.pointer());
  }
  for (const std::string& name : traits.board->settings.skips)
    RedirectAll(*machine, image, name, image.Find("cf_returns_zero")->pointer());
  return machine;
}

void PrepareForKernel(Machine& machine, const Target& target, const Image& image,
                      const KernelTraits& traits, const Guest& guest) {
  const StackLayout stacks = StacksOf(traits, guest, image);
  const cf_first_task task = {guest.Priority(UrgencyOf(guest, Level(1))), stacks.bottom(TaskId{0}),
                              stacks.size};
  std::memcpy(machine.Ram(guest.first_task, sizeof task), &task, sizeof task);
  for (int i = 0; i < guest.cores(); ++i) {
    if (i != 0) machine.SetEntry(static_cast<Core>(i), guest.core_reset);
    machine.Visit(static_cast<Core>(i), [&] {
      EnableLines(machine, target, traits, guest);
      OpenPriorityMask(machine, guest);
    });
  }
  for (const int line :
       {CF_RP2040_FIFO_LINE(0), CF_RP2040_FIFO_LINE(1), CF_RP2350_FIFO_LINE, CF_DOORBELL_LINE})
    machine.Route(kFirstIrq + line, guest.core_interrupt);
  if (guest.tick != 0) machine.Route(kSysTick, guest.tick);
  if (!traits.board) return;
  machine.HurrySysTick(false);
  for (const int line : {CF_LINE_LOW, CF_LINE_HIGH, CF_LINE_URGENT})
    machine.Route(kFirstIrq + line, guest.line_handler);
}

void PrepareForTasks(Machine& machine, const Target& target, const KernelTraits& traits,
                     const Guest& guest) {
  machine.AdoptModeForTasks();
  if (traits.board || !target.thumb_only()) EnableLines(machine, target, traits, guest);
  if (traits.board) OpenPriorityMask(machine, guest);
}

}  // namespace ctxfuzz
