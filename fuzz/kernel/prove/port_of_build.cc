#include "fuzz/kernel/prove/port_of_build.h"

#include <algorithm>
#include <charconv>

#include "emu/debug/disassemble.h"
#include "fuzz/kernel/build/port.h"

namespace ctxfuzz {
namespace {

struct KnownScheduler {
  std::string_view current, next, function;
  bool may_idle = false;
  std::string_view stack_check{};
};

constexpr KnownScheduler kKnownSchedulers[] = {
    {"pxCurrentTCB", "", "vTaskSwitchContext"},
    {"_tx_thread_current_ptr", "_tx_thread_execute_ptr", "", true},
    {"osRtxInfo+20", "osRtxInfo+24", "osRtxPendSV_Handler", false, "osRtxThreadStackCheck"}};

// Without what LTO or a function's scope adds to it.
std::string NameInSource(const Symbol& symbol) {
  return symbol.name.substr(0, symbol.name.find('.', 1));
}

// 0 if there is none. That of a function has its Thumb bit.
uint32_t AddressOf(const Image& image, std::string_view text) {
  const std::string_view name = text.substr(0, text.find('+'));
  uint32_t offset = 0;
  if (name != text &&
      std::from_chars(text.begin() + name.size() + 1, text.end(), offset).ptr != text.end())
    return 0;
  const Symbol* const symbol = image.Find(name);
  if (symbol == nullptr) return 0;
  const bool thumb = image.map().IsReadOnly(symbol->address) && image.IsThumb(symbol->address);
  return symbol->address + offset + (thumb ? 1 : 0);
}

Status FindScheduler(const Image& image, const SchedulerSymbols& given, proof::Port& port) {
  if (!given.current.empty()) {
    const uint32_t next = AddressOf(image, given.next);
    port.current = AddressOf(image, given.current);
    if (!image.map().IsRam(port.current) || next == 0)
      return Fail("the image has no variable '{}', or nothing called '{}'", given.current,
                  given.next);
    (image.map().IsRam(next) ? port.next : port.select) = next;
    return Ok();
  }
  for (const KnownScheduler& known : kKnownSchedulers) {
    port.current = AddressOf(image, known.current);
    port.next = known.next.empty() ? 0 : AddressOf(image, known.next);
    port.select = known.function.empty() ? 0 : AddressOf(image, known.function);
    port.may_idle = known.may_idle;
    port.stack_check = known.stack_check.empty() ? 0 : AddressOf(image, known.stack_check);
    if (port.current != 0 && (port.next != 0 || port.select != 0)) return Ok();
  }
  return Fail("it is not known how this kernel names its running task. Give --current and --next");
}

// All that is writable, but for the variables of other files.
std::vector<AddressRange> OwnData(const KernelBuild& build, const Words& own) {
  std::vector<AddressRange> data, others;
  for (const Section& section : build.image->sections()) {
    if (section.writable && (section.name == ".data" || section.name == ".bss"))
      data.push_back(section.range);
  }
  const std::vector<Symbol>& all = build.image->symbols();
  const auto is_own = [&](const Symbol& symbol) { return HasWord(own, NameInSource(symbol)); };
  for (const Symbol& symbol : all) {
    // A label has no size. It may also be the linker's name for where the port's data begins,
    // or the thread pointer, which lies before the first thread-local variable.
    const auto shares_address = [&](const Symbol& other) {
      return other.address == symbol.address && is_own(other);
    };
    if (is_own(symbol) || symbol.name == "cf_thread_pointer" ||
        (symbol.size == 0 &&
         (symbol.name.starts_with('_') || std::ranges::any_of(all, shares_address))))
      continue;
    others.push_back({symbol.address, symbol.size != 0 ? symbol.size : 4});
  }
  return Without(data, others);
}

std::optional<uint32_t> ImageValue(const Image& image, uint32_t address, uint32_t bytes) {
  for (const Segment& segment : image.segments()) {
    if (!AddressRange{segment.address, segment.size}.Holds(address, bytes)) continue;
    uint32_t value = 0;
    for (uint32_t i = 0, at = address - segment.address; i < bytes && at + i < segment.bytes.size();
         ++i)
      value |= uint32_t{segment.bytes[at + i]} << 8 * i;
    return value;
  }
  return std::nullopt;
}

}  // namespace

Result<proof::Port> PortOfBuild(const KernelUnderTest& kernel, const KernelBuild& build,
                                const SchedulerSymbols& given) {
  using enum proof::Contract;
  const Image& image = *build.image;
  ASSIGN_OR_RETURN(const Guest guest, FindGuest(image, build.traits.preemptive));
  if (guest.cores() > 1) return Fail("a switch on several cores is not modelled");
  if (kernel.hardware != Hardware::kPlain) return Fail("a GIC and an MPU are not modelled");
  proof::Port port = {
      .target = build.target,
      .contract = !build.traits.reference   ? kKernel
                  : build.traits.preemptive ? kPreemptive
                                            : kCooperative,
      .uses_fpu = guest.uses_fpu,
      .preserves_fpscr = build.traits.preserve_fpscr,
      .reserved = build.traits.reserved,
      .map = image.map(),
      .image_value = [image = build.image](
                         uint32_t address,
                         uint32_t bytes) { return ImageValue(*image, address, bytes); },
      .describe = [image = build.image, target = build.target](
                      uint32_t address) { return DescribeInstruction(*target, *image, address); }};
  for (const uint32_t caller : {guest.task_entries[0], guest.from_task[Index(Opcode::kYield)]})
    (caller % 2 != 0 || build.target->thumb_only() ? port.thumb_callers : port.arm_callers) = true;
  if (port.contract == kKernel) {
    if (!build.target->thumb_only())
      return Fail("of a kernel, only a Cortex-M's PendSV handler is proved");
    RETURN_IF_ERROR(FindScheduler(image, given, port));
    return port;
  }
  ASSIGN_OR_RETURN(const std::vector<Symbol> symbols, SymbolsOfPort(kernel, build));
  Words own;
  for (const Symbol& symbol : symbols) own.push_back(NameInSource(symbol));
  port.own_data = OwnData(build, own);
  if (!HasWord(own, "malloc")) port.malloc = AddressOf(image, "malloc");
  if (!HasWord(own, "calloc")) port.calloc = AddressOf(image, "calloc");
  port.init = AddressOf(image, "ctxInit");
  if (port.contract == kCooperative) {
    port.cooperative_switch = AddressOf(image, "ctxSwitch");
  } else {
    port.start = AddressOf(image, "ctxStart");
    port.current = AddressOf(image, "curtid");
    port.select = AddressOf(image, "taskSelect");
    port.dispatch = AddressOf(image, "irqDispatch");
  }
  if (port.init == 0 || (port.start == 0 && port.cooperative_switch == 0))
    return Fail("the image lacks a function of the port");
  return port;
}

}  // namespace ctxfuzz
