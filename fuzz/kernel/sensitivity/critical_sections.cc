#include "fuzz/kernel/sensitivity/critical_sections.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// A loop that nests deeper has no section that can be told apart.
constexpr int kDeepestNesting = 8;

bool IsCps(const ThumbInstruction& instruction) {
  return instruction.size == 2 && (instruction.bits & 0xffec) == 0xb660;
}

// MSR's numbers for PRIMASK, BASEPRI, BASEPRI_MAX and FAULTMASK are 16 to 19.
bool IsMaskWrite(const ThumbInstruction& instruction) {
  return instruction.size == 4 && (instruction.bits & 0xfff0d0fc) == 0xf3808010;
}

}  // namespace

CriticalSections::CriticalSections(const std::vector<ControlFlow>& functions) {
  for (const ControlFlow& flow : functions) functions_[flow.function().begin] = &flow;
}

CriticalSections::Effect CriticalSections::EffectOf(const ControlFlow& flow, size_t place) {
  const ThumbInstruction& instruction = flow[place];
  Effect effect = Effect::kNone;
  if (IsCps(instruction)) {
    effect = (instruction.bits & 0x10) != 0 ? Effect::kMasks : Effect::kUnmasks;
  } else if (IsMaskWrite(instruction)) {
    // A value that is no constant is one that was saved.
    const bool only_raises = (instruction.bits & 0xff) == 18;
    effect = only_raises || flow.ConstantRead(place).value_or(0) != 0 ? Effect::kMasks
                                                                      : Effect::kUnmasks;
  } else if (instruction.target &&
             (instruction.kind == ThumbInstruction::Kind::kCall || flow.Leaves(place))) {
    effect = EffectOfCall(*instruction.target);
  }
  // An assertion may mask interrupts before it loops.
  const std::vector<size_t> next =
      effect != Effect::kNone ? flow.Successors(place) : std::vector<size_t>();
  return next.size() == 1 && flow.FailsAssertion(next[0]) ? Effect::kNone : effect;
}

// A function that does both is taken to leave the mask as it found it.
CriticalSections::Effect CriticalSections::EffectOfCall(uint32_t address) {
  const auto [known, fresh] = effects_.try_emplace(address, Effect::kNone);
  const auto function = functions_.find(address);
  if (!fresh || function == functions_.end()) return known->second;
  std::set<Effect> effects;
  for (size_t place = 0; place < function->second->size(); ++place)
    effects.insert(EffectOf(*function->second, place));
  effects.erase(Effect::kNone);
  return known->second = effects.size() == 1 ? *effects.begin() : Effect::kNone;
}

// Empty if the section can outlast the function.
std::set<size_t> CriticalSections::EndsOf(const ControlFlow& flow, size_t start) {
  std::set<size_t> ends;
  std::set<std::pair<size_t, int>> seen;
  for (std::vector<std::pair<size_t, int>> open = {{start, 0}}; !open.empty();) {
    auto [place, depth] = open.back();
    open.pop_back();
    if (!seen.emplace(place, depth).second || flow.FailsAssertion(place)) continue;
    const Effect effect = EffectOf(flow, place);
    depth += effect == Effect::kMasks ? 1 : effect == Effect::kUnmasks ? -1 : 0;
    if (flow.Leaves(place) || depth > kDeepestNesting) return {};
    if (depth == 0) {
      ends.insert(place);
      continue;
    }
    for (const size_t next : flow.Successors(place)) open.emplace_back(next, depth);
  }
  return ends;
}

std::vector<std::set<size_t>> CriticalSections::Find(const ControlFlow& flow) {
  std::vector<std::set<size_t>> sections;
  for (size_t place = 0; place < flow.size(); ++place) {
    if (EffectOf(flow, place) != Effect::kMasks) continue;
    std::set<size_t> section;
    if (flow[place].target) {
      section = EndsOf(flow, place);
      if (section.empty()) continue;
    }
    section.insert(place);
    for (auto other = sections.begin(); other != sections.end();) {
      if (std::ranges::find_first_of(*other, section) == other->end()) {
        ++other;
        continue;
      }
      section.merge(*other);
      other = sections.erase(other);
    }
    sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace ctxfuzz
