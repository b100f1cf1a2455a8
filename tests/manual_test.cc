// The manual's links resolve, and the tutorial's commands do what it says.
#include <gmock/gmock.h>

#include <cctype>

#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

struct MarkdownPage {
  Words anchors;
  Words links;
  Words shell_blocks;
};

// The anchor that GitHub gives a heading.
std::string AnchorOf(std::string_view heading) {
  std::string anchor = ReplaceAll(Lowercase(Trim(heading)), " ", "-");
  std::erase_if(anchor, [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) == 0 && c != '-' && c != '_';
  });
  return anchor;
}

MarkdownPage ReadMarkdown(const Path& path) {
  MarkdownPage page;
  std::string fence;  // The line that opened the block of code that we are in.
  for (const std::string& line : SplitLines(Must(ReadFile(path)))) {
    if (Trim(line).starts_with("```")) {
      fence = fence.empty() ? Trim(line) : "";
      if (fence == "```sh") page.shell_blocks.emplace_back();
    } else if (fence == "```sh") {
      page.shell_blocks.back() += line + "\n";
    } else if (fence.empty()) {
      if (line.starts_with('#')) page.anchors.push_back(AnchorOf(line.substr(line.find(' '))));
      for (size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 2)) {
        page.links.push_back(line.substr(at + 2, line.find(')', at) - at - 2));
      }
    }
  }
  return page;
}

Words BrokenLinks(const Path& page) {
  Words broken;
  for (const std::string& link : ReadMarkdown(page).links) {
    if (Contains(link, "://")) continue;
    const size_t hash = link.find('#');
    const Path file = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
    if (!Exists(file) || (hash != std::string::npos &&
                          !HasWord(ReadMarkdown(file).anchors, link.substr(hash + 1)))) {
      broken.push_back(link);
    }
  }
  return broken;
}

std::vector<Path> PagesOfTheManual() {
  std::vector<Path> pages;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SourcePath("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

TEST(Manual, ALinkToAMissingFileOrHeadingIsNoticed) {
  const Scratch scratch;
  const Path page = scratch.Write(
      "a.md", "# The `a` page\n[1](#the-a-page) [2](a.md#b) [3](b.md)\n```\n# b\n[4](c.md)\n```\n");
  EXPECT_THAT(BrokenLinks(page), testing::ElementsAre("a.md#b", "b.md"));
}

TEST(Manual, EachRelativeLinkAndAnchorResolves) {
  std::vector<Path> pages = PagesOfTheManual();
  ASSERT_FALSE(pages.empty());
  pages.insert(pages.end(), {SourcePath("README.md"), SourcePath("CHANGELOG.md")});
  for (const Path& page : pages) EXPECT_THAT(BrokenLinks(page), testing::IsEmpty()) << page;
}

TEST(Manual, TheReadmeLeadsToEachPage) {
  const Words links = ReadMarkdown(SourcePath("README.md")).links;
  for (const Path& page : PagesOfTheManual()) {
    EXPECT_THAT(links, testing::Contains(page.lexically_relative(SourcePath("")).string()));
  }
}

TEST(Manual, TheTutorialFindsTheRaceAndTheFixEndsIt) {
  // One shell runs all blocks, as the reader's does. Each is followed by its status and a form
  // feed.
  std::string script = "PATH=$1:$PATH\n";
  for (const std::string& block : ReadMarkdown(SourcePath("docs/start/tutorial.md")).shell_blocks) {
    script += block + "printf 'status %d\\f' $?\n";
  }
  const Scratch scratch;
  const auto run =
      Must(RunProcess({"bash", scratch.Write("tutorial.sh", script), ProgramPath().parent_path()},
                      {.directory = SourcePath(""),
                       .environment = {"TMPDIR=" + scratch.path().string()},
                       .time_limit = Seconds(500)}));
  const auto step = [](const char* text, int status) {
    return testing::AllOf(HasSubstr(text), testing::EndsWith(fmt::format("status {}", status)));
  };
  EXPECT_THAT(
      Split(run.out, '\f'),
      testing::ElementsAre(step("minirtos/build", 0), step("take semaphore", 1), step("trace", 1),
                           step("kernel.c", 0), step("gone: ", 0), step("clean: ", 0)))
      << run.err;
}

}  // namespace
}  // namespace ctxfuzz
