#include "base/files.h"

#include <gmock/gmock.h>

#include "base/resources.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

TEST(Files, WhatIsWrittenIsReadBack) {
  const Scratch scratch;
  const std::string content("a\0\r\n", 4);
  EXPECT_EQ(Must(ReadFile(scratch.Write("new folder/file", content))), content);
  EXPECT_THAT(ErrorOf(ReadFile(scratch.path())), HasSubstr("Is a directory"));
  EXPECT_THAT(ErrorOf(WriteFile(scratch.path() / "new folder/file/below", "")),
              HasSubstr("cannot create"));
}

TEST(Files, PathsAreComparedByComponent) {
  EXPECT_EQ(Absolute("../c/.", "/a/b"), "/a/c");
  EXPECT_TRUE(IsWithin("/a/b/c", "/a/b"));
  EXPECT_FALSE(IsWithin("/a/bc", "/a/b"));
}

TEST(TempDir, GoesWithItsLastCopy) {
  std::optional<TempDir> first = Must(TempDir::Create());
  std::optional<TempDir> second = first;
  const Path path = first->path();
  first.reset();
  EXPECT_TRUE(Exists(path));
  second.reset();
  EXPECT_FALSE(Exists(path));
}

TEST(Resources, AreTheFilesOfTheCheckout) {
  ASSERT_FALSE(ListResources("guest/runtime/").empty());
  for (const Resource& resource : AllResources()) {
    EXPECT_EQ(resource.content, Must(ReadFile(SourcePath(resource.name)))) << resource.name;
    EXPECT_EQ(resource.content, Must(ReadFile(Must(ResourceDirectory()) / resource.name)));
  }
  EXPECT_EQ(FindResource("guest/absent"), std::nullopt);
}

}  // namespace
}  // namespace ctxfuzz
