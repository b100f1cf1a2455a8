#include "fuzz/kernel/triage/tracer.h"

#include <cstring>

#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {

Result<std::unique_ptr<Tracer>> Tracer::Open(const KernelBuild& build) {
  std::unique_ptr<Tracer> tracer(new Tracer(*build.image));
  ASSIGN_OR_RETURN(
      tracer->runner_,
      build.Open({.careful = true, .timeline = &tracer->timeline_, .observer = tracer.get()}));
  return tracer;
}

std::optional<Failure> Tracer::Run(const Sequence& sequence) {
  stale_ = true;
  std::optional<Failure> failure = runner_->Run(sequence);
  FinishStores();
  return failure;
}

void Tracer::ForgetLastRun() {
  if (!std::exchange(stale_, false)) return;
  trace_.Clear();
  links_.clear();
  stores_.clear();
  landings_.clear();
  unclaimed_.clear();
  stores_finished_ = last_call_begins_ = 0;
  last_call_ = Opcode::kWork;
}

void Tracer::OnOpen(Machine& machine, const StackLayout& stacks) {
  machine_ = &machine;
  stacks_ = stacks;
  trace().OnOpen(machine, stacks);
}

void Tracer::OnEvent(const TimelineEvent& event) {
  ForgetLastRun();
  trace().OnEvent(event);
  const bool interrupt = event.kind == TimelineEvent::Kind::kInterrupt;
  if (event.kind == TimelineEvent::Kind::kCall || (interrupt && event.call.code != Opcode::kWork)) {
    last_call_ = event.call.code;
    last_call_begins_ = links_.size();
  }
  if (!interrupt || unclaimed_.empty()) return;
  landings_.push_back(unclaimed_.back());
  landings_.back().place = event.place;
  unclaimed_.pop_back();
}

void Tracer::OnInstruction(uint32_t pc) {
  ForgetLastRun();
  FinishStores();
  trace().OnInstruction(pc);
  if (links_.size() < instructions().size()) links_.push_back(machine_->Get(kLr));
}

void Tracer::OnAccess(const MemoryAccess& access) {
  trace().OnAccess(access);
  if (!access.write || stacks_.IsStack(access.address) || links_.empty() ||
      links_.size() == AccessTrace::kMaxInstructions) {
    return;
  }
  const TracedAccess data = {access.address, static_cast<uint8_t>(access.size), true, false};
  stores_.push_back({links_.size() - 1, data, Load(data)});
}

void Tracer::OnException(int exception, Origin origin) {
  ForgetLastRun();
  trace().OnException(exception, origin);
  if (exception >= kSysTick) {
    unclaimed_.push_back({{}, links_.size(), machine_->pc(), machine_->InterruptsMasked()});
  }
}

void Tracer::OnReturn(bool to_thread) { trace().OnReturn(to_thread); }

// A store is reported before it takes effect.
void Tracer::FinishStores() {
  for (; stores_finished_ < stores_.size(); ++stores_finished_) {
    stores_[stores_finished_].after = Load(stores_[stores_finished_].access);
  }
}

uint32_t Tracer::Load(const TracedAccess& access) const {
  uint32_t value = 0;
  const size_t size = std::min<size_t>(access.size, sizeof value);
  if (const uint8_t* memory = machine_->Ram(access.address, size)) {
    std::memcpy(&value, memory, size);
  }
  return value;
}

std::vector<TracedAccess> Tracer::KernelAccesses(size_t place) const {
  std::vector<TracedAccess> accesses;
  for (const TracedAccess& access : trace_.AccessesOf(instructions()[place])) {
    if (!access.on_stack && !InHarness(image_, instructions()[place].pc)) {
      accesses.push_back(access);
    }
  }
  return accesses;
}

bool Tracer::IsCall(size_t place) const {
  if (place + 1 >= links_.size()) return false;
  const uint32_t pc = instructions()[place].pc;
  const uint32_t link = links_[place + 1] & ~1U;
  return (link == pc + 2 || link == pc + 4) && instructions()[place + 1].pc != link;
}

const Tracer::Site& Tracer::SiteAt(uint32_t pc) {
  const auto [site, added] = sites_.try_emplace(pc, Site{0, nullptr});
  if (added && !InHarness(image_, pc)) {
    const SourceFrame& frame = image_.FramesAt(pc).back();
    const std::string name =
        fmt::format("{}:{}:{}", frame.line.file, frame.line.line, frame.function);
    site->second = {std::hash<std::string>()(name) | 1, image_.FunctionAt(pc)};
  }
  return site->second;
}

Tracer::Predicates Tracer::FindPredicates() {
  using enum RankedPredicate::Kind;
  // Most instructions run many times, so gather each jump from one to the next first.
  std::unordered_map<uint64_t, Extent> jumps;
  const std::vector<TracedInstruction>& all = instructions();
  for (size_t i = 0; i < all.size(); ++i) {
    const bool follows = i + 1 < all.size() && all[i + 1].depth == all[i].depth;
    jumps.try_emplace(uint64_t{all[i].pc} << 32 | (follows ? all[i + 1].pc : 0), Extent{i, i})
        .first->second.last = i;
  }
  Predicates predicates;
  calls_.clear();
  const auto add = [&](const Predicate& predicate, const Extent& extent) {
    Extent& whole = predicates.try_emplace(predicate, extent).first->second;
    whole = {std::min(whole.first, extent.first), std::max(whole.last, extent.last)};
  };
  for (const auto& [jump, extent] : jumps) {
    const auto from = static_cast<uint32_t>(jump >> 32);
    const auto to = static_cast<uint32_t>(jump);
    const Site site = SiteAt(from);
    if (site.line == 0) continue;
    add({kLineRuns, site.line, 0}, extent);
    const Symbol* const next = to != 0 ? SiteAt(to).function : nullptr;
    if (to != 0 && next == site.function) add({kBranchGoes, from, to}, extent);
    if (next != nullptr && next != site.function && next->address == to)
      calls_.emplace_back(from, to);
  }
  for (const Store& store : stores_) {
    const uint64_t line = SiteAt(all[store.place].pc).line;
    const uint32_t change = store.after == store.before ? 0 : store.after > store.before ? 1 : 2;
    if (line != 0) add({kStoreChanges, line, change}, {store.place, store.place});
  }
  return predicates;
}

}  // namespace ctxfuzz
