#include "fuzz/kernel/debug/recording.h"

#include "emu/gdb/registers.h"
#include "guest/runtime/layout.h"

namespace ctxfuzz {
namespace {

// A Cortex-M's NVIC, SysTick and system control block.
constexpr uint32_t kSystemControlSpace = 0xe000e000;
constexpr uint32_t kSystemControlSize = 0x1000;

std::string DescribeEvent(const TimelineEvent& event) {
  using enum TimelineEvent::Kind;
  if (event.kind == kCall) return fmt::format("task {}: {}", Index(event.task), event.text);
  if (event.kind != kReturn) return "  " + event.text;
  return fmt::format("  task {} goes on{}{}", Index(event.task), event.text.empty() ? "" : ": ",
                     event.text);
}

}  // namespace

Result<std::unique_ptr<Recording>> Recording::Make(const KernelBuild& build, const FailingRun& run,
                                                   std::vector<Script> scripts) {
  std::unique_ptr<Recording> recording(new Recording(build, run, std::move(scripts)));
  RETURN_IF_ERROR(recording->Record());
  recording->TakeSnapshots();
  return recording;
}

void Recording::OnOpen(Machine& machine, const StackLayout&) {
  machine_ = &machine;
  machine.WatchMemory(0, UINT32_MAX);
}

void Recording::OnInstruction(uint32_t) {
  const size_t position = next_position_++;
  if (pass_.on_instruction) pass_.on_instruction(position);
}

void Recording::OnException(int, Origin) {
  if (pass_.on_exception) pass_.on_exception();
}

void Recording::OnAccess(const MemoryAccess& access) {
  if (pass_.on_access) pass_.on_access(access);
}

void Recording::OnEvent(const TimelineEvent& event) {
  if (pass_.on_event) pass_.on_event(event);
}

Status Recording::Boot() {
  ASSIGN_OR_RETURN(runner_,
                   build_.Open({.careful = true, .timeline = &timeline_, .observer = this}));
  return Ok();
}

Status Recording::Record() {
  RETURN_IF_ERROR(Boot());
  const Pass pass = {
      .on_instruction =
          [&](size_t) {
            pcs_.push_back(machine_->pc());
            cores_.push_back(machine_->core());
          },
      .on_event =
          [&](const TimelineEvent& event) {
            // A call or a return is seen at an instruction, and an interrupt between
            // two.
            const bool between = event.kind == TimelineEvent::Kind::kInterrupt ||
                                 event.kind == TimelineEvent::Kind::kSwap;
            steps_.emplace_back(
                between || pcs_.empty() ? pcs_.size() : pcs_.size() - 1,
                fmt::format("{:>5}  {}{}", event.step,
                            cores() > 1 ? fmt::format("core {}  ", Index(event.core)) : "",
                            DescribeEvent(event)));
          }};
  if (!Play(0, pass)) return Fail("the run does not fail when each instruction is followed");
  fails_in_boot_ = pcs_.empty();
  if (fails_in_boot_) Play(0, pass);
  instructions_ = pcs_.size();
  if (pcs_.empty() || pcs_.back() != machine_->pc()) pcs_.push_back(machine_->pc());
  cores_.resize(pcs_.size(), machine_->core());
  return Ok();
}

void Recording::TakeSnapshots() {
  snapshots_[0] = nullptr;
  if (fails_in_boot_ || !scripts_.empty()) return;
  for (size_t place = 1; place < run_.sequence.steps.size(); ++place) {
    if (run_.sequence.steps[place].is_loop()) continue;
    const auto& [start, from] = *snapshots_.rbegin();
    next_position_ = start;
    auto snapshot = runner_->RunTo(run_.sequence, place, from.get());
    // The instruction at which a run pauses is reported again when it goes on.
    if (snapshot != nullptr) snapshots_[next_position_ - 1] = std::move(snapshot);
  }
}

std::optional<Failure> Recording::Play(size_t start, Pass pass) {
  const auto after = snapshots_.upper_bound(start);
  const Snapshot* from = after == snapshots_.begin() ? nullptr : std::prev(after)->second.get();
  next_position_ = from == nullptr ? 0 : std::prev(after)->first;
  pass_ = std::move(pass);
  if (fails_in_boot_) CHECK(Boot().ok());
  std::optional<Failure> failure = scripts_.empty() ? runner_->Run(run_.sequence, from)
                                                    : runner_->RunScripts(run_.sequence, scripts_);
  pass_ = {};
  return failure;
}

const Recording::View& Recording::ViewAt(size_t position) {
  if (view_.position == position) return view_;
  Play(position, {.on_instruction =
                      [&](size_t reached) {
                        if (reached != position) return;
                        Capture(position);
                        machine_->RequestStop();
                      },
                  // Entry goes on after a failure, and would spoil the registers that show it.
                  .on_exception =
                      [&] {
                        if (position == instructions_ && next_position_ == position)
                          Capture(position);
                      }});
  if (view_.position != position) Capture(position);
  return view_;
}

void Recording::Capture(size_t position) {
  view_.position = position;
  view_.registers.clear();
  for (int i = 0; i < cores(); ++i) {
    machine_->Visit(static_cast<Core>(i),
                    [&] { view_.registers.push_back(gdb::ReadRegisters(target(), *machine_)); });
  }
  view_.ram.clear();
  for (const AddressRange& ram : build_.image->map().ram)
    view_.ram.emplace_back(reinterpret_cast<const char*>(machine_->Ram(ram.begin, ram.size)),
                           ram.size);
  if (!target().thumb_only()) return;
  for (uint32_t offset = 0; offset < kSystemControlSize; offset += 4) {
    const uint32_t address = kSystemControlSpace + offset;
    view_.system_words[address] = machine_->ReadDevice(address).value_or(0);
  }
}

std::string Recording::Memory(size_t position, uint32_t address, uint32_t size) {
  const MemoryMap& map = build_.image->map();
  if (map.IsReadOnly(address)) {
    std::string bytes;
    for (; bytes.size() < size && map.IsReadOnly(address); ++address) {
      const std::span<const uint8_t> byte = build_.image->Bytes(address, 1);
      bytes += byte.empty() ? '\0' : static_cast<char>(byte[0]);
    }
    return bytes;
  }
  const View& view = ViewAt(position);
  for (size_t i = 0; i < map.ram.size(); ++i) {
    if (map.ram[i].Holds(address)) return view.ram[i].substr(address - map.ram[i].begin, size);
  }
  std::string bytes;
  for (; bytes.size() < size && view.system_words.contains(address & ~3U); ++address) {
    bytes += static_cast<char>(view.system_words.at(address & ~3U) >> 8 * (address % 4));
  }
  return bytes;
}

// Exception entry and the harness write to RAM with no instruction, so any change counts as a
// write.
std::set<size_t> Recording::Triggers(const gdb::Watchpoint& watchpoint) {
  using enum gdb::Watchpoint::Kind;
  std::set<size_t> positions;
  std::string before;
  const auto compare = [&](size_t position) {
    const uint8_t* memory = machine_->Ram(watchpoint.address, watchpoint.size);
    if (memory == nullptr || watchpoint.kind == kRead) return;
    const std::string_view now(reinterpret_cast<const char*>(memory), watchpoint.size);
    if (position != 0 && now != before) positions.insert(position - 1);
    before = now;
  };
  const auto on_access = [&](const MemoryAccess& access) {
    const bool overlaps = access.address - watchpoint.address < watchpoint.size ||
                          watchpoint.address - access.address < access.size;
    if (overlaps && watchpoint.kind != (access.write ? kRead : kWrite)) {
      positions.insert(next_position_ - 1);
    }
  };
  Play(0, {.on_instruction = compare, .on_access = on_access});
  compare(instructions_);
  return positions;
}

std::string Recording::DescribeFailure() const {
  std::string text =
      fmt::format("The run fails here. {}: {}\n", KindName(run_.failure.kind), run_.failure.title);
  for (const std::string& line : run_.failure.explanation) text += "  " + line + "\n";
  return text;
}

std::string Recording::DescribeSteps(size_t position) const {
  std::string text;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const bool latest =
        steps_[i].first <= position && (i + 1 == steps_.size() || steps_[i + 1].first > position);
    text += (latest ? "=>" : "  ") + steps_[i].second + "\n";
  }
  return text +
         fmt::format("{} of {} have run\n", position, Plural(pcs_.size() - 1, "instruction"));
}

}  // namespace ctxfuzz
