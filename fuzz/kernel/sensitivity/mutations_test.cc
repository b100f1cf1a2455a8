#include "fuzz/kernel/sensitivity/mutations.h"

#include <gmock/gmock.h>

#include "tests/support.h"
#include "toolchain/build.h"

namespace ctxfuzz {
namespace {

using KindsByLine = std::map<int, std::multiset<std::string>>;

// Only one of the two lines that mask inline is compiled for a core.
KindsByLine KindsInComments(const Path& source, const Target& target) {
  const bool has_basepri = target.architecture != Architecture::kV6M;
  KindsByLine kinds;
  int number = 0;
  for (const std::string& line : SplitLines(Must(ReadFile(source)))) {
    const size_t comment = line.find("/* ");
    if (++number == 1 || comment == std::string::npos ||
        Contains(line, has_basepri ? "primask" : "basepri"))
      continue;
    for (const std::string& word : Split(line.substr(comment + 3), ' ')) {
      if (word != "*/") kinds[number].insert(word);
    }
  }
  return kinds;
}

TEST(Mutations, AreThoseOfTheSourceAndNoneOfTheCompilers) {
  const Path source = SourcePath("tests/data/sensitivity/mutations.c");
  for (const char* core : {"cortex-m0", "cortex-m4f"}) {
    for (const char* compiler : {"arm-none-eabi-gcc -O0", "clang-19 -O0"}) {
      SCOPED_TRACE(fmt::format("{} {}", core, compiler));
      const Target& target = *Must(FindTarget(core));
      const Artifact linked = Must(Build(target, Must(ParseConfig(compiler)), {{{source}}}));
      ASSERT_TRUE(linked.built()) << linked.diagnostics;
      const Image image = Must(Image::Load(linked.path));
      KindsByLine found;
      std::vector<size_t> sizes_of_sections;
      for (const Mutation& mutation : FindMutations(target, image)) {
        const SourceFrame& frame = image.FramesAt(mutation.patches[0].address).back();
        if (Absolute(frame.line.file) != source) continue;
        found[frame.line.line].emplace(NameOf(mutation.kind));
        if (frame.function == "wait" && mutation.kind == MutationKind::kCriticalSection)
          sizes_of_sections.push_back(mutation.patches.size());
      }
      EXPECT_EQ(found, KindsInComments(source, target));
      // The section that the loop leaves and enters again goes as a whole.
      EXPECT_THAT(sizes_of_sections, testing::ElementsAre(4, 2));
    }
  }
}

}  // namespace
}  // namespace ctxfuzz
