#include "fuzz/campaign/config.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kConfig[] = R"(time = "2h"
targets = ["Cortex-M0", "cortex-a9"]
compilers = ["arm-none-eabi-gcc"]
flags = ["-O2", "-Os -flto"]

[[switch]]
port = 'my ports\fast.S'

[[kernel]]
api = "freertos"
compile_commands = "my ports/fast.S"
filter = "-x|y"
policy = "loose"
)";

class ConfigTest : public testing::Test {
 protected:
  Result<CampaignConfig> Load(const std::string& text) {
    return LoadCampaignConfig(scratch_.Write("c.toml", text));
  }
  Scratch scratch_;
  std::string port_ = scratch_.Write("my ports/fast.S", "");
};

TEST_F(ConfigTest, ATableBecomesOneSearchForEachTargetHoweverTheFileWasSaved) {
  for (const std::string& text :
       {std::string(kConfig), "\xef\xbb\xbf" + ReplaceAll(kConfig, "\n", "\r\n")}) {
    const CampaignConfig config = Must(Load(text));
    EXPECT_EQ(config.time, Seconds(7200));
    ASSERT_EQ(config.searches.size(), 3);
    EXPECT_THAT(config.searches[0].options,
                ElementsAre("--api=freertos", "--compile-commands=" + port_, "--filter=-x|y",
                            "--policy=loose"));
    EXPECT_EQ(config.searches[1].name, "switch-fast-cortex-m0");
    EXPECT_THAT(config.searches[2].options, ElementsAre("--port=" + port_, "--target=cortex-a9"));
    EXPECT_THAT(config.searches[2].cc,
                ElementsAre("arm-none-eabi-gcc -O2", "arm-none-eabi-gcc -Os -flto"));
  }
}

TEST_F(ConfigTest, AMistakeIsNamedWithItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"[[switch]]\n\ntarget = 'arm926'",
       "c.toml:3: unknown key 'target'. Did you mean 'targets'?"},
      {"[[swich]]", "c.toml:1: unknown key 'swich'. Did you mean 'switch'?"},
      {"\njobs = 0\n[[switch]]", "c.toml:2: jobs: must be a whole number from 1"},
      {"time = 'soon'", "c.toml:1: time: 'soon' is not a duration"},
      {"[[switch]]\nport = 'gone.S'", "c.toml:2: port: there is no"},
      {"[[switch]]\nport = \"my ports\\port.S\"", "single quotes"},
      {"[[switch]]\ntargets = ['z80']", "c.toml:2: targets:"},
      {"[[switch]]\nname = '../x'", "c.toml:2: name:"},
      {"compilers = ['no-such-cc']", "'no-such-cc' is not installed"},
      {"format = 2", "format"},
      {"", "has nothing to run"},
      {{"\xff\xfe[\0", 4}, "Save it as UTF-8"},
      {std::string(2 << 20, '\n'), "limit of 1 MB"},
      {"a" + ReplaceAll(std::string(100'000, '.'), ".", ".a") + "=1",
       "c.toml:1: the line is longer"},
      {ReplaceAll(std::string(1001, '\n'), "\n", "[[programs]]\n"), "limit is 1000 searches"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(ErrorOf(Load(text)), HasSubstr(message));
}

TEST_F(ConfigTest, AKnownIssueNeedsAReason) {
  scratch_.Write("known-issues.toml", "\n[[issue]]\nsignature = 'register-r9'");
  EXPECT_THAT(ErrorOf(Load("[[switch]]")), HasSubstr("known-issues.toml:2: reason: say why"));
}

TEST_F(ConfigTest, ADamagedFileLoadsOrIsRefusedByName) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::string text = kConfig;
    text[random.Below(text.size())] = random.Pick(std::string_view("[]\"'=,\n#\\1x"));
    EXPECT_THAT(ErrorOf(Load(text)), testing::AnyOf("(no error)", HasSubstr("c.toml"))) << text;
  }
}

TEST(Config, TheDefaultCampaignAndTheExampleLoad) {
  EXPECT_GT(Must(LoadCampaignConfig("")).searches.size(), 3);
  EXPECT_GT(Must(LoadCampaignConfig(SourcePath("docs/examples/ctxfuzz.toml"))).searches.size(), 3);
}

}  // namespace
}  // namespace ctxfuzz
