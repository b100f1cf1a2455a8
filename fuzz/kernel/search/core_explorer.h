// The search on a build for several cores. From a snapshot it runs a round of overlapping calls as
// it comes, and then again and again with one to three swaps, each at a race point that the run
// before passed.
#pragma once

#include <unordered_map>

#include "fuzz/kernel/search/core_conflicts.h"
#include "fuzz/kernel/search/explorer.h"
#include "fuzz/kernel/search/round_generator.h"

namespace ctxfuzz {

class CoreExplorer final : public Searcher {
 public:
  // `build` must outlive it.
  static Result<std::unique_ptr<CoreExplorer>> Open(const KernelBuild& build,
                                                    const SearchParts& parts, uint64_t seed,
                                                    Listener listener);

  bool Try(const Sequence& sequence) override { return Run(sequence, nullptr, 0); }
  bool Explore() override;
  Runner& runner() override { return *runner_; }

 private:
  // The shortest sequence with a feature is so many steps of this one.
  struct Entry {
    std::shared_ptr<const Sequence> sequence;
    size_t length;
  };

  CoreExplorer(const KernelBuild& build, const SearchParts& parts, uint64_t seed, Listener listener)
      : parts_(parts),
        random_(seed),
        listener_(std::move(listener)),
        conflicts_(*build.target, *build.image) {}

  bool Run(const Sequence& start, const Snapshot* from, int rounds, bool overlapping = false);
  Attempt Keep();
  void LearnConflicts();
  size_t ChoosePoint(const std::vector<SwapPoint>& points, size_t first, uint32_t calls);
  void Disturb(Sequence& sequence, SwapPoint point);
  bool Race(size_t round, size_t end, const Snapshot* from);

  const SearchParts parts_;
  Random random_;
  Listener listener_;
  Coverage coverage_;
  std::vector<SwapPoint> points_;  // Of the last run.
  std::unique_ptr<Runner> runner_;
  std::optional<Mutator> mutator_;
  std::optional<RoundGenerator> generator_;
  CoreConflicts conflicts_;
  AccessTrace trace_;
  std::vector<TimelineEvent> timeline_;
  std::unique_ptr<Runner> tracer_;
  std::vector<std::shared_ptr<const Sequence>> untraced_;

  std::unordered_map<Coverage::Feature, size_t> places_;  // In `entries_`.
  std::vector<Entry> entries_;
  // How often a swap has come at an instruction, with the same calls in its round.
  std::vector<uint16_t> tries_ = std::vector<uint16_t>(1 << 16);
  Sequence sequence_;  // Of the last run.
  bool failed_ = false;
};

}  // namespace ctxfuzz
