#include "base/resources.h"
#include "cli/commands.h"
#include "fuzz/kernel/build/firmware/policy_file.h"

namespace ctxfuzz {
namespace {

Result<int> Init(const Arguments& arguments) {
  const Path folder = arguments.Text("--dir");
  std::map<Path, std::string> files = {{folder / "ctxfuzz_policy.toml", PolicyTemplate()}};
  for (const Resource& resource : ListResources("guest/templates/")) {
    files[folder / Path(resource.name).filename()] = resource.content;
  }
  for (const auto& [path, content] : files) {
    if (Exists(path))
      return Fail("{} exists already, so nothing was written. Use --dir", path.string());
  }
  for (const auto& [path, content] : files) {
    RETURN_IF_ERROR(WriteFile(Absolute(path), content));
    fmt::print("wrote {}\n", Printable(path.string()));
  }
  fmt::print("Fill in the binding: its first lines say how to run it.\n");
  return 0;
}

}  // namespace

Command InitCommand() {
  return {.name = "init",
          .summary =
              "Write a binding and a config to start from, for a kernel that ctxfuzz does not know",
          .examples = {"ctxfuzz init --dir fuzz"},
          .options = {{"--dir", Option::Kind::kText, "DIR", "Where to write them. Default: here"}},
          .run = Init};
}

}  // namespace ctxfuzz
