#include "reports/stored_recipe.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

// A project whose source includes two headers, stored and then moved.
class StoredRecipe : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Write("my project/src/a.c",
                   "#include \"../one.h\"\n#include \"lib/two.h\"\n#pragma message ONE TWO\n");
    scratch_.Write("my project/one.h", "#define ONE \"1\"\n");
    scratch_.Write("my project/include/lib/two.h", "#define TWO \"2\"\n");
    const Recipe recipe = {.units = {{"src/a.c", {"-Iinclude"}, scratch_.path() / "my project"}}};
    FindingFiles files;
    const Json json = Must(StoreRecipe(recipe, CompileFirst(recipe).dependencies, files));
    Finding finding = {.signature = "s"};
    Must(SaveFinding(scratch_.path(), finding, "check", json, files));
    std::filesystem::rename(finding.path, scratch_.path() / "moved");
  }

  static Artifact CompileFirst(Recipe recipe) {
    recipe.cache = false;
    return Must(Compile(*Must(FindTarget("cortex-m3")), Must(ParseConfig("arm-none-eabi-gcc")),
                        recipe, recipe.units[0]));
  }

  // What the compiler says, and then the notes.
  std::string Replay(const ReplayOptions& options = {}) const {
    const StoredFinding stored = Must(LoadFinding(scratch_.path() / "moved"));
    const LoadedRecipe loaded = Must(LoadRecipe(stored.folder, *stored.replay, options));
    return CompileFirst(loaded.recipe).diagnostics + Join(loaded.notes, "\n");
  }

  Scratch scratch_;
};

TEST_F(StoredRecipe, WorksWithTheOriginalsGone) {
  std::filesystem::remove_all(scratch_.path() / "my project");
  EXPECT_THAT(Replay(), AllOf(HasSubstr("message: 12"), HasSubstr("using the stored sources")));
}

TEST_F(StoredRecipe, AFixToTheOriginalCountsUnlessTheCopiesAreAskedFor) {
  scratch_.Write("my project/one.h", "#define ONE \"3\"\n");
  EXPECT_THAT(Replay(),
              AllOf(HasSubstr("message: 32"), HasSubstr("using the original, which has changed")));
  EXPECT_THAT(Replay({.stored = true}), HasSubstr("message: 12"));
}

TEST_F(StoredRecipe, FixesToACopyAndToAnOriginalBothCount) {
  scratch_.Write("moved/sources/include/lib/two.h", "#define TWO \"4\"\n");
  EXPECT_THAT(Replay(), AllOf(HasSubstr("message: 14"), HasSubstr("which was edited")));
  scratch_.Write("my project/one.h", "#define ONE \"3\"\n");
  EXPECT_THAT(Replay(), HasSubstr("message: 34"));
}

TEST_F(StoredRecipe, APluginOrAPathOutOfTheFolderIsRefused) {
  const StoredFinding stored = Must(LoadFinding(scratch_.path() / "moved/finding.json"));
  Json json = *stored.replay;
  json["flags"] = {"-fplugin=x.so"};
  EXPECT_THAT(ErrorOf(LoadRecipe(stored.folder, json, {})), HasSubstr("-fplugin"));
  json = *stored.replay;
  json["files"][0]["name"] = "../../x";
  EXPECT_THAT(ErrorOf(LoadRecipe(stored.folder, json, {})), HasSubstr("outside its folder"));
}

TEST(LoadFinding, NamesWhatIsWrong) {
  const Scratch scratch;
  const auto error = [&](const std::string& text) {
    return ErrorOf(LoadFinding(scratch.Write("finding.json", text)));
  };
  EXPECT_THAT(ErrorOf(LoadFinding(scratch.path())), HasSubstr("is not a finding"));
  EXPECT_THAT(error("{"), HasSubstr("is damaged"));
  EXPECT_THAT(error(R"({"format": 2})"), HasSubstr("has format 2"));
  EXPECT_THAT(error(std::string(100, '[') + std::string(100, ']')), HasSubstr("nested"));
  EXPECT_EQ(error("\xef\xbb\xbf{\"format\": 1,\r\n\"kind\": \"hang\", \"compilers\": 7}"),
            "(no error)");
}

}  // namespace
}  // namespace ctxfuzz
