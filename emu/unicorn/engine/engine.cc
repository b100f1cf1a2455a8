#include "emu/unicorn/engine/engine.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "arch/it_block.h"
#include "arch/registers.h"

namespace ctxfuzz {
namespace {

constexpr uint32_t kEpsrThumb = 1 << 24;
constexpr uint32_t kCpsrThumb = 1 << 5;

const std::map<std::string_view, uc_cpu_arm> kModels = {{"cortex-m0", UC_CPU_ARM_CORTEX_M0},
                                                        {"cortex-m3", UC_CPU_ARM_CORTEX_M3},
                                                        {"cortex-m4", UC_CPU_ARM_CORTEX_M4},
                                                        {"cortex-m7", UC_CPU_ARM_CORTEX_M7},
                                                        {"cortex-m33", UC_CPU_ARM_CORTEX_M33},
                                                        {"cortex-r5f", UC_CPU_ARM_CORTEX_R5F},
                                                        {"cortex-a9", UC_CPU_ARM_CORTEX_A9},
                                                        {"cortex-a15", UC_CPU_ARM_CORTEX_A15},
                                                        {"926", UC_CPU_ARM_926},
                                                        {"cortex-r5", UC_CPU_ARM_CORTEX_R5},
                                                        {"cortex-a7", UC_CPU_ARM_CORTEX_A7},
                                                        {"cortex-a8", UC_CPU_ARM_CORTEX_A8},
                                                        {"1176", UC_CPU_ARM_1176}};

}  // namespace

LazyBytes::LazyBytes(size_t size)
    : data_(static_cast<uint8_t*>(
          mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      size_(size) {
  CHECK(data_ != MAP_FAILED);
}

LazyBytes::~LazyBytes() { munmap(data_, size_); }

Engine::Engine(const Target& target, const MemoryMap& map) : target_(target), map_(map) {
  // `Fetch` reads a word at the last halfword.
  const auto bank = [this](const AddressRange& range) {
    return Bank{range, memory_.emplace_back(range.size + sizeof(uint32_t)).data()};
  };
  std::ranges::transform(map.read_only, std::back_inserter(read_only_), bank);
  std::ranges::transform(map.ram, std::back_inserter(ram_), bank);
}

bool Engine::Load(uint32_t address, uint32_t size, std::span<const uint8_t> bytes) {
  for (const std::vector<Bank>* banks : {&read_only_, &ram_}) {
    for (const auto& [range, memory] : *banks) {
      const uint64_t first = std::max(address, range.begin);
      const uint64_t end = std::min(address + bytes.size(), range.end() + sizeof(uint32_t));
      if (first < end)
        std::memcpy(memory + (first - range.begin), &bytes[first - address], end - first);
    }
  }
  return Without(Without({{address, size}}, map_.read_only), map_.ram).empty();
}

Result<std::unique_ptr<Engine>> Engine::Open(const Target& target, const Image& image, Bus& bus) {
  if (!target.runs_on_unicorn()) {
    return Fail("Unicorn has no {}. Only `ctxfuzz check` and `programs` run it, on QEMU",
                target.name);
  }
  std::unique_ptr<Engine> engine(new Engine(target, image.map()));
  for (const Segment& segment : image.segments()) {
    // Start-up code copies the first values of variables from where they are stored.
    if (segment.stored_at) engine->Load(*segment.stored_at, 0, segment.bytes);
    if (!engine->Load(segment.address, segment.size, segment.bytes)) {
      return Fail("the image has {} bytes at {:#010x}, outside the emulator's 4 MB of code and RAM",
                  segment.size, segment.address);
    }
  }
  // UC_MODE_MCLASS would force a Cortex-M33 whatever the model.
  uc_err error =
      uc_open(UC_ARCH_ARM, target.thumb_only() ? UC_MODE_THUMB : UC_MODE_ARM, &engine->uc_);
  if (error == UC_ERR_OK)
    error = uc_ctl_set_cpu_model(engine->uc_, kModels.at(target.unicorn_model));
  if (error == UC_ERR_OK) error = engine->MapMemory(bus);
  // An empty list of exits, so that no address ends a run.
  if (error == UC_ERR_OK) error = uc_ctl_exits_enable(engine->uc_);
  if (error != UC_ERR_OK) return Fail("Unicorn cannot start: {}", uc_strerror(error));
  engine->UseTunedTlb();
  if (target.architecture == Architecture::kV7A) engine->LetGuestMaskFiq();
  if (!target.thumb_only()) engine->KeepArmCodeInterruptible(image.entry() & ~1U);
  return engine;
}

Engine::~Engine() {
  if (uc_ != nullptr) uc_close(uc_);
}

// A hook on unmapped memory would slow every store down, so the gaps are mapped as devices.
uc_err Engine::MapMemory(Bus& bus) {
  const uc_cb_mmio_read_t read = [](uc_engine*, uint64_t offset, unsigned size, void* data) {
    const auto* gap = static_cast<Gap*>(data);
    return uint64_t{gap->bus->BusRead(gap->base + offset, size)};
  };
  const uc_cb_mmio_write_t write = [](uc_engine*, uint64_t offset, unsigned size, uint64_t value,
                                      void* data) {
    const auto* gap = static_cast<Gap*>(data);
    gap->bus->BusWrite(gap->base + offset, size, value);
  };
  const uc_cb_eventmem_t write_to_code = [](uc_engine*, uc_mem_type, uint64_t address, int size,
                                            int64_t value, void* data) {
    static_cast<Bus*>(data)->BusWrite(address, size, value);
    return false;
  };
  uc_err error = UC_ERR_OK;
  const auto map = [&](const Bank& bank, uint32_t access) {
    if (error == UC_ERR_OK)
      error = uc_mem_map_ptr(uc_, bank.range.begin, bank.range.size, access, bank.bytes);
  };
  for (const Bank& bank : read_only_) {
    map(bank, UC_PROT_READ | UC_PROT_EXEC);
    AddHook(UC_HOOK_MEM_WRITE_PROT, write_to_code, &bus, bank.range.begin, bank.range.end() - 1);
  }
  for (const Bank& bank : ram_) {
    const auto inside = [&](const AddressRange& code) { return code.Overlaps(bank.range); };
    map(bank,
        std::ranges::any_of(map_.code_in_ram, inside) ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_WRITE);
  }
  constexpr uint32_t kHalf = 1U << 31;
  for (const AddressRange& range :
       Without(Without({{0, kHalf}, {kHalf, kHalf}}, map_.read_only), map_.ram)) {
    Gap* gap = &gaps_.emplace_back(Gap{&bus, range.begin});
    if (error == UC_ERR_OK)
      error = uc_mmio_map(uc_, range.begin, range.size, read, gap, write, gap);
  }
  return error;
}

// Unicorn checks each store to an executable page for self-modifying code, which makes it some 15
// times slower. From 2.1 on we can fill the TLB ourselves and leave that right out.
void Engine::UseTunedTlb() {
#if UC_API_MINOR >= 1
  const uc_cb_tlbevent_t fill = [](uc_engine*, uint64_t page, uc_mem_type access,
                                   uc_tlb_entry* entry, void* data) {
    // A miss inside an IT block leaves that instruction's ITSTATE in the core, where later code
    // would pick it up.
    auto* engine = static_cast<Engine*>(data);
    if (access != UC_MEM_FETCH && engine->ItState() != 0) engine->SetItState(0);
    entry->paddr = page;
    entry->perms = static_cast<uc_prot>(engine->map_.IsCode(page) ? UC_PROT_ALL
                                                                  : UC_PROT_READ | UC_PROT_WRITE);
    return true;
  };
  CHECK(uc_ctl_tlb_mode(uc_, UC_TLB_VIRTUAL) == UC_ERR_OK);
  AddHook(UC_HOOK_TLB_FILL, fill, this);
#endif
}

// Unicorn starts these cores Non-secure, where CPSR.F and CPSR.A can be changed only if SCR says
// so.
void Engine::LetGuestMaskFiq() {
  uc_arm_cp_reg scr = {.cp = 15, .crn = 1, .crm = 1};
  if (uc_reg_read(uc_, UC_ARM_REG_CP_REG, &scr) != UC_ERR_OK) return;
  scr.val |= 0x30;  // FW and AW.
  uc_reg_write(uc_, UC_ARM_REG_CP_REG, &scr);
}

// Unicorn leaves the checks for a stop or a write of pc out of IT blocks, by a flag that only its
// Thumb translator updates. After a translation block that ends inside an IT block, new ARM code
// would lack them too. So it is given a Thumb branch to translate, which clears the flag.
void Engine::KeepArmCodeInterruptible(uint32_t entry) {
  // The upper half of most ARM instructions will do.
  for (thumb_branch_ = entry;; thumb_branch_ += 2) {
    if (!map_.IsCode(thumb_branch_)) return;
    if (Memory(thumb_branch_)[1] >> 3 == 0b11100) break;
  }
  const uc_hook_edge_gen_t translated = [](uc_engine*, uc_tb* block, uc_tb*, void* data) {
    static_cast<Engine*>(data)->OnTranslated(*block);
  };
  AddHook(UC_HOOK_EDGE_GENERATED, translated, this);
}

void Engine::OnTranslated(const uc_tb& block) {
  if (!InThumbState()) return;
  constexpr uint32_t kLongestItBlock = 2 + 4 * 4;
  const uint8_t it_state = ItState();
  const auto end = static_cast<uint32_t>(block.pc + block.size);
  bool may_end_inside = it_state != 0;
  for (uint32_t at = end - std::min<uint32_t>(block.size, kLongestItBlock); at != end; at += 2) {
    const uint8_t* const code = Memory(at);
    may_end_inside |= code != nullptr && code[1] == 0xbf && code[0] % 16 != 0;
  }
  if (!may_end_inside) return;
  SetItState(0);
  uc_tb unused;
  uc_ctl_remove_cache(uc_, uint64_t{thumb_branch_}, uint64_t{thumb_branch_} + 2);
  uc_ctl_request_cache(uc_, uint64_t{thumb_branch_}, &unused);
  SetItState(it_state);
}

void Engine::GetMany(std::span<const int> ids, void* slots, size_t stride) const {
  void* pointers[kRegisterCount];
  for (size_t i = 0; i < ids.size(); ++i) pointers[i] = static_cast<uint8_t*>(slots) + i * stride;
  uc_reg_read_batch(uc_, const_cast<int*>(ids.data()), pointers, static_cast<int>(ids.size()));
}

void Engine::SetMany(std::span<const int> ids, const void* slots, size_t stride) {
  void* pointers[kRegisterCount];
  auto* bytes = static_cast<uint8_t*>(const_cast<void*>(slots));
  for (size_t i = 0; i < ids.size(); ++i) pointers[i] = bytes + i * stride;
  uc_reg_write_batch(uc_, const_cast<int*>(ids.data()), pointers, static_cast<int>(ids.size()));
}

bool Engine::InThumbState() const {
  if (target_.thumb_only()) return (Get(UC_ARM_REG_EPSR) & kEpsrThumb) != 0;
  return (Get(UC_ARM_REG_CPSR) & kCpsrThumb) != 0;
}

uint8_t Engine::ItState() const {
  return ItFromPsr(Get(target_.thumb_only() ? UC_ARM_REG_EPSR : UC_ARM_REG_CPSR));
}

void Engine::SetItState(uint8_t state) {
  if (target_.thumb_only()) {
    Set(UC_ARM_REG_EPSR, kEpsrThumb | ItToPsr(state));
  } else {
    Set(UC_ARM_REG_CPSR, (Get(UC_ARM_REG_CPSR) & ~kPsrItBits) | ItToPsr(state));
  }
}

uc_err Engine::Run() {
  return uc_emu_start(uc_, Get(UC_ARM_REG_PC) | (InThumbState() ? 1 : 0), 0, 0, 0);
}

Engine::Registers Engine::SaveRegisters(Registers spare) {
  if (spare.use_count() != 1) {
    uc_context* context = nullptr;
    CHECK(uc_context_alloc(uc_, &context) == UC_ERR_OK);
    spare = {context, uc_context_free};
  }
  uc_context_save(uc_, spare.get());
  return spare;
}

}  // namespace ctxfuzz
