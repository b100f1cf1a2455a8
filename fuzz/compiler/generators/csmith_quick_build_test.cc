#include "fuzz/compiler/generators/csmith_quick_build.h"

#include <gtest/gtest.h>

#include "fuzz/compiler/generators/csmith.h"
#include "tests/support.h"
#include "toolchain/matrix.h"

namespace ctxfuzz::programs {
namespace {

TEST(CsmithQuickBuild, KeepsTheFunctionsThatAreCalledAndAllElse) {
  const std::string add = "\nSTATIC int\nFUNC_NAME(add)(int a)\n{\n#if X\n  return a;\n#endif\n}";
  const std::string sub = ReplaceAll(add, "add", "add_more");
  EXPECT_EQ(UsedSafeMath("#if A" + add + sub + "\n#endif\n", "x = safe_add(1);"),
            "#if A" + add + "\n#endif\n");
  EXPECT_EQ(UsedSafeMath("#if A" + add + sub + "\n#endif\n", "x = safe_add_more(1);"),
            "#if A" + sub + "\n#endif\n");
}

TEST(CsmithQuickBuild, SeesTheOutputAndTheVolatileAccessesThatTheFullBuildShows) {
  const Target& target = *Must(FindTarget("cortex-m3"));
  const auto configs = SampleMatrix(target, InstalledCompilers(), {.lto = false}, 4, 1);
  size_t volatiles = 0;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Program program = *Must(GenerateCsmithProgram(target, seed));
    program.instructions = 1'000'000;
    const Config& config = configs[seed % configs.size()];
    const Trial full = Must(TryProgram(program, config));
    if (!full.run.exited_cleanly()) continue;
    const Trial light = Must(BuildAndRun(Must(ForQuickBuild(program, program.recipe.flags[1])),
                                         config, kQuickBuildExtras));
    ASSERT_TRUE(light.ran()) << light.build.diagnostics;
    EXPECT_EQ(light.run.output, full.run.output);
    EXPECT_TRUE(light.run.volatiles == full.run.volatiles) << seed;
    volatiles += light.run.volatiles.size();
  }
  EXPECT_GT(volatiles, 0);
}

}  // namespace
}  // namespace ctxfuzz::programs
