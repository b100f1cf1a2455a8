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
  };

  static constexpr uint32_t kPerKind = 8 * EdgeCounts::kSize;
  static constexpr uint32_t kFeatures = kFeatureKinds * kPerKind;
  static FeatureKind KindOf(Feature feature) {
    return static_cast<FeatureKind>(feature / kPerKind);
  }

  // For the runner.
  EdgeCounts& edges() { return edges_; }
  void BeginRun();
  // What follows belongs to the step that ends a sequence of this length.
  void BeginStep(uint16_t length) {
    EndStep();
    length_ = length;
  }
  void EndStep();
  void Add(FeatureKind kind, uint32_t value) {
    if (kind == FeatureKind::kState && !uses_states) return;
    Note(static_cast<uint32_t>(kind) * kPerKind + (value * 0x9e3779b1 >> 16) % kPerKind);
  }

  // Of the last run. A feature may be listed several times.
  const std::vector<Gain>& gains() const { return gains_; }
  bool IsNew(Feature feature) const { return records_[feature].shortest == kNeverKept; }
  // Whether that edge has been kept with no count at all.
  bool IsNewEdge(Feature feature) const;
  // Returns whether it is still a gain.
  bool Keep(const Gain& gain);
  // Keeps them all, and returns how many were new.
  uint32_t KeepAll();

  uint16_t hits(Feature feature) const { return records_[feature].hits; }

  bool uses_states = true;

 private:
  static constexpr uint16_t kNeverKept = UINT16_MAX;
  struct Record {
    uint16_t hits = 0;
    uint16_t shortest = kNeverKept;
  };

  void Note(Feature feature) {
    Record& record = records_[feature];
    record.hits += record.hits != UINT16_MAX;
    if (length_ < record.shortest) [[unlikely]]
      gains_.push_back({feature, length_});
  }

  EdgeCounts edges_;
  uint16_t length_ = kNeverKept;
  std::vector<Record> records_ = std::vector<Record>(kFeatures);
  std::vector<Gain> gains_;
};

}  // namespace ctxfuzz
