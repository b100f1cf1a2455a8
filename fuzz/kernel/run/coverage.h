// What guides a search: the features that each step of a run has, and how often each was seen.
#pragma once

#include <cstdint>
#include <vector>

#include "emu/machine.h"

namespace ctxfuzz {

enum class FeatureKind : uint8_t {
  kEdge,   // A branch of the guest, with how often one step took it.
  kState,  // An operation, with something about the abstract state that it met.
  kRace,   // An interrupt, with the instruction that it landed on.
};
inline constexpr int kFeatureKinds = 3;

class Coverage {
 public:
  using Feature = uint32_t;

  // A feature that a run had after fewer steps than any run that was kept.
  struct Gain {
    Feature feature;
    uint16_t length;  // Of the part of the sequence that it takes.
    uint16_t cost;
  };

  // A race point that a step passed, after so many of its interrupts.
  struct Pass {
    uint32_t pc;
    uint16_t length;
    uint8_t interrupts;
    Feature state;  // The last that was noted, which is about the object of the call.
  };

  static constexpr uint32_t kPerKind = 8 * EdgeCounts::kSize;
  static constexpr uint32_t kFeatures = kFeatureKinds * kPerKind;
  static FeatureKind KindOf(Feature feature) {
    return static_cast<FeatureKind>(feature / kPerKind);
  }

  // The search gives a family with few features as many turns as one with many.
  static constexpr uint32_t kStateFamilies = 16;
  static constexpr uint32_t kExtremesFamily = kStateFamilies - 1;
  static constexpr uint32_t kEdgeFamily = kStateFamilies;
  static constexpr uint32_t kRaceFamily = kStateFamilies + 1;
  static constexpr uint32_t kFamilies = kStateFamilies + 2;
  static uint32_t FamilyOf(Feature feature) {
    if (KindOf(feature) == FeatureKind::kState) return feature % kPerKind / kPerFamily;
    return KindOf(feature) == FeatureKind::kEdge ? kEdgeFamily : kRaceFamily;
  }

  // For the runner.
  EdgeCounts& edges() { return edges_; }
  void BeginRun();
  // What follows belongs to the step that ends a sequence of this length.
  // Any that keeps to the core of the API counts as shorter than any that does not.
  void BeginStep(uint16_t length, bool core) {
    EndStep();
    length_ = length;
    cost_ = core ? length : length + kBeyondCore;
    last_state_ = 0;
  }
  void EndStep();
  // Nothing that follows in this step is worth going back to.
  void Disregard() { length_ = cost_ = kNeverKept; }
  void AddState(uint32_t family, uint32_t value) {
    if (!uses_states) return;
    last_state_ = kPerKind + family * kPerFamily + (value * 0x9e3779b1 >> 16) % kPerFamily;
    Note(last_state_);
  }
  void AddRace(uint32_t value) { Note(2 * kPerKind + (value * 0x9e3779b1 >> 16) % kPerKind); }
  void AddPass(uint32_t pc, uint8_t interrupts) {
    passes_.push_back({pc, length_, interrupts, last_state_});
  }

  // Of the last run. A feature may be listed several times.
  const std::vector<Gain>& gains() const { return gains_; }
  const std::vector<Pass>& passes() const { return passes_; }
  bool IsNew(Feature feature) const { return records_[feature].shortest == kNeverKept; }
  // Whether that edge has been kept with no count at all.
  bool IsNewEdge(Feature feature) const;
  // Returns whether it is still a gain.
  bool Keep(const Gain& gain);
  // Keeps them all, and returns how many edges and states were new.
  uint32_t KeepAll();

  uint16_t hits(Feature feature) const { return records_[feature].hits; }

  bool uses_states = true;

 private:
  static constexpr uint16_t kNeverKept = UINT16_MAX;
  static constexpr uint16_t kBeyondCore = 1024;
  static constexpr uint32_t kPerFamily = kPerKind / kStateFamilies;
  struct Record {
    uint16_t hits = 0;
    uint16_t shortest = kNeverKept;
  };

  void Note(Feature feature) {
    Record& record = records_[feature];
    record.hits += record.hits != UINT16_MAX;
    if (cost_ < record.shortest) [[unlikely]]
      gains_.push_back({feature, length_, cost_});
  }

  EdgeCounts edges_;
  uint16_t length_ = kNeverKept;
  uint16_t cost_ = kNeverKept;
  Feature last_state_ = 0;
  std::vector<Record> records_ = std::vector<Record>(kFeatures);
  std::vector<Gain> gains_;
  std::vector<Pass> passes_;
};

}  // namespace ctxfuzz
