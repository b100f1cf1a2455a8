#include <gmock/gmock.h>

#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/triage/triage.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

// If need be with its interrupts moved, since their places depend on the compiler.
std::optional<Failure> FailureOf(const KernelUnderTest& kernel, const Fault& fault,
                                 Sequence& sequence, bool move) {
  const KernelBuild build =
      Must(BuildKernel(kernel, *Must(FindTarget(fault.target)), Must(ParseConfig(fault.cc))));
  if (build.image == nullptr) return Failure{.title = NothingBuilds(build).message};
  Triage triage = Must(Triage::Open(build));
  if (!move) return triage.Judge(sequence);
  const std::optional<FailingRun> run = Must(triage.Reproduce(sequence));
  if (!run) return std::nullopt;
  sequence = run->sequence;
  for (const TimelineEvent& event : triage.Timeline(sequence)) {
    if (event.kind != TimelineEvent::Kind::kCall) continue;
    EXPECT_EQ(event.call.code, event.asked.action.code)
        << "step " << event.step << " cannot be taken";
  }
  return run->failure;
}

TEST(DeepFault, EachIsShownByItsSequenceWhichPassesWithoutIt) {
  int in_kernel[2] = {};
  for (const Fault& fault : Must(AllFaults())) {
    if (!fault.deep) continue;
    ++in_kernel[fault.wheel ? 1 : 0];
    SCOPED_TRACE(fault.name);
    const std::string file = "corpus/faults/" + fault.name + ".txt";
    Sequence sequence = Must(ParseSequence(Must(ReadFile(SourcePath(file))), file));
    KernelUnderTest kernel = Must(KernelWithFault(fault));
    const std::optional<Failure> failure = FailureOf(kernel, fault, sequence, true);
    EXPECT_TRUE(failure);
    if (!failure) continue;
    EXPECT_THAT(fault.kinds, testing::Contains(failure->kind)) << failure->title;
    kernel.planted.clear();
    const std::optional<Failure> false_alarm = FailureOf(kernel, fault, sequence, false);
    EXPECT_FALSE(false_alarm) << false_alarm->title;
  }
  EXPECT_THAT(in_kernel, testing::Each(testing::Ge(10)));
}

TEST(DeepFault, NamesTheKernelOfItsFiles) {
  const std::string hunk = "kind: hang\n--- wheel/time.c\n-  ++os_time;\n";
  EXPECT_TRUE(Must(ParseFault("f", "kernel: wheel\n" + hunk)).preemptive);
  EXPECT_THAT(ErrorOf(ParseFault("f", hunk)),
              testing::HasSubstr("no file of the reference kernel"));
  EXPECT_THAT(ErrorOf(ParseFault("f", "kernel: other\n" + hunk)), testing::HasSubstr("f:1"));
}

}  // namespace
}  // namespace ctxfuzz
