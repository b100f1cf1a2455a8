#include <gtest/gtest.h>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/triage/tuning.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

// Who did what, and when by the machine's clock.
Words Story(const std::vector<TimelineEvent>& timeline, uint32_t after_step, Runner& runner) {
  Words story;
  for (const TimelineEvent& event : timeline) {
    if (event.step > after_step)
      story.push_back(fmt::format("{} {} {}", Index(event.task), event.text, event.raised));
  }
  story.push_back(std::to_string(runner.machine().now()));
  return story;
}

TEST(Snapshot, ARunGoesOnFromOneAsIfItHadNeverStopped) {
  for (const auto& [target, preemptive] :
       {std::pair("cortex-m4f", true), {"cortex-a9", true}, {"cortex-m3", false}}) {
    KernelUnderTest kernel = ReferenceKernel(preemptive);
    if (preemptive)
      kernel.traits.monitors =
          Must(monitor::MakeSetup(Must(monitor::ReadModelFiles({"all"}, true)), {}, {}));
    const KernelBuild build = Must(
        BuildKernel(kernel, *Must(FindTarget(target)), Must(ParseConfig("arm-none-eabi-gcc -O2"))));
    const Mutator mutator = Must(TuneMutator(build));
    std::vector<TimelineEvent> timeline;
    const auto runner = Must(build.Open({.timeline = &timeline}));
    Random random(1);
    int resumed = 0;
    for (int i = 0; i < 60; ++i) {
      const Sequence sequence = mutator.Generate(random);
      const uint32_t place = random.Below(sequence.steps.size());
      ASSERT_FALSE(runner->Run(sequence));
      const Words whole = Story(timeline, place, *runner);
      const auto half = runner->RunTo(sequence, place / 2);
      const auto snapshot = half ? runner->RunTo(sequence, place, half.get()) : nullptr;
      if (snapshot == nullptr) continue;
      ASSERT_FALSE(runner->Run(mutator.Generate(random)));
      ASSERT_FALSE(runner->Run(sequence, snapshot.get()));
      ASSERT_EQ(Story(timeline, place, *runner), whole) << target << " " << i;
      ++resumed;
    }
    EXPECT_GT(resumed, 40);
  }
}

}  // namespace
}  // namespace ctxfuzz
