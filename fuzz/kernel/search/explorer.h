// The search on one build. It goes back to the moment of a rare feature or a race point, and from a
// snapshot tries many ways on.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/search/archive.h"
#include "fuzz/kernel/search/step_generator.h"

namespace ctxfuzz {

// What became of one sequence.
struct Attempt {
  const Sequence& sequence;
  bool failed;
  uint32_t new_features;
  size_t useful_length;  // The steps that those features take.
};

// What a worker asks of a search, be it on one core or on several.
class Searcher {
 public:
  // Gets each sequence that has run, and returns whether to go on.
  using Listener = std::function<bool(const Attempt&)>;

  virtual ~Searcher() = default;

  // These two return false once the listener has.
  virtual bool Try(const Sequence& sequence) = 0;
  virtual bool Explore() = 0;

  virtual Runner& runner() = 0;
};

class Explorer final : public Searcher {
 public:
  // `build` must outlive it.
  static Result<std::unique_ptr<Explorer>> Open(const KernelBuild& build, const SearchParts& parts,
                                                uint64_t seed, Listener listener);

  // Keeps the search to the steps that run one of these instructions.
  void FocusOn(const std::vector<uint32_t>& instructions, bool mostly_races);

  bool Try(const Sequence& sequence) override;
  bool Explore() override;
  Runner& runner() override { return *runner_; }

 private:
  Explorer(const KernelBuild& build, const SearchParts& parts, uint64_t seed, Listener listener)
      : build_(build), parts_(parts), random_(seed), listener_(std::move(listener)) {}

  bool Judge(const Sequence& sequence, bool failed);
  bool LearnConflicts(const Sequence& sequence);
  bool Continue(const Sequence& start, const Snapshot* from, const Continuation& continuation);
  bool StartAfresh();
  bool Shorten(Sequence& sequence, const std::function<bool(const Sequence&)>& still_serves);
  bool GoOnNear(Archive::Rare rare);
  bool GoOnFrom(Sequence start);
  bool Race(Archive::Race race);
  std::shared_ptr<const Snapshot> Reach(Sequence& start);

  const KernelBuild& build_;
  const SearchParts parts_;
  Random random_;
  Listener listener_;
  Coverage coverage_;
  std::unique_ptr<Runner> runner_;
  std::optional<Mutator> mutator_;
  std::optional<Conflicts> conflicts_;
  std::optional<StepGenerator> generator_;
  AccessTrace trace_;
  std::vector<TimelineEvent> timeline_;
  std::unique_ptr<Runner> tracer_;
  std::vector<std::shared_ptr<const Sequence>> untraced_;
  uint64_t rounds_ = 0;
  bool mostly_races_ = false;

  Archive archive_{coverage_, random_};
  Sequence sequence_;
};

}  // namespace ctxfuzz
