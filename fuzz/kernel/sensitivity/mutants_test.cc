#include "fuzz/kernel/sensitivity/mutants.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

TEST(MutantSample, IsEvenOverKindsAndFilesAsFarAsTheyGo) {
  std::vector<Mutant> all;
  const auto add = [&](const char* file, MutationKind kind, int count) {
    for (int i = 0; i < count; ++i)
      all.push_back({.id = std::to_string(all.size()), .file = file, .mutation = {kind}});
  };
  add("big.c", MutationKind::kStore, 500);
  add("big.c", MutationKind::kCall, 30);
  add("big.c", MutationKind::kBound, 2);
  add("small.c", MutationKind::kStore, 15);
  add("small.c", MutationKind::kCall, 15);
  const auto ids = [&](uint64_t seed) {
    Words sample;
    for (const Mutant& mutant : SampleMutants(all, 22, seed)) sample.push_back(mutant.id);
    return sample;
  };
  std::map<std::string, int> counts;
  for (const Mutant& mutant : SampleMutants(all, 22, 1)) {
    ++counts[mutant.file];
    ++counts[std::string(NameOf(mutant.mutation.kind))];
  }
  EXPECT_EQ(counts,
            (std::map<std::string, int>{
                {"big.c", 11}, {"small.c", 11}, {"bound", 2}, {"call", 10}, {"store", 10}}));
  EXPECT_EQ(ids(1), ids(1));
  EXPECT_NE(ids(1), ids(2));
  EXPECT_EQ(SampleMutants(all, 1000, 1).size(), all.size());
}

TEST(MutantIds, AreReadAsPeopleSaveThem) {
  EXPECT_THAT(Must(ParseMutantIds("\xef\xbb\xbf"
                                  "a.c:f:store:01\r\n\r\n# why\r\n  a.c:f:call:02:2\tdrops g()\r"
                                  "b.c:g:bound:03# never equal",
                                  "x")),
              testing::ElementsAre("a.c:f:call:02:2", "a.c:f:store:01", "b.c:g:bound:03"));
  EXPECT_THAT(ErrorOf(ParseMutantIds("\na.c:12  x = 1;", "list")),
              testing::StartsWith("list:2: 'a.c:12' is no mutant's id"));
}

RC_GTEST_PROP(MutantIds, AnyTextIsReadOrRefusedWithItsLine, ()) {
  const Words pieces = {"a.c:f:store:01", ":call:", "x", "#", " ", "\t", "\n", "\r", "\xff"};
  const std::string text = Join(*rc::gen::container<Words>(rc::gen::elementOf(pieces)), "");
  const Result<std::set<std::string>> ids = ParseMutantIds(text, "list");
  if (ids.ok()) {
    RC_ASSERT(Must(ParseMutantIds(Join({ids->begin(), ids->end()}, " why\n"), "")) == *ids);
  } else {
    RC_ASSERT(ids.error().message.starts_with("list:"));
  }
}

}  // namespace
}  // namespace ctxfuzz
