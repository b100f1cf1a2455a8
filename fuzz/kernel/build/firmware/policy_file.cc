#include "fuzz/kernel/build/firmware/policy_file.h"

#include "base/files.h"
#include "base/text.h"
#include "base/toml.h"

namespace ctxfuzz {

Result<Policy> ParsePolicy(std::string_view text, const std::string& name, const Policy& detected) {
  ASSIGN_OR_RETURN(TomlTable table, TomlTable::Parse(text, name));
  Policy policy = detected;
  if (const std::optional<std::string> profile = table.Text("profile")) {
    const Result<Policy> base = FindPolicy(*profile);
    if (base.ok()) policy = *base;
    if (!base.ok()) table.Reject("profile", base.error().message);
  }
  for (const auto& [field, unused] : PolicyFields(policy)) {
    const std::optional<std::string> value = table.Text(field);
    const Status set = value ? SetPolicyField(policy, field, *value) : Ok();
    if (!set.ok()) table.Reject(field, set.error().message);
  }
  RETURN_IF_ERROR(table.Finish());
  policy.name += " as changed by " + Path(name).filename().string();
  return policy;
}

Result<Policy> ReadPolicy(const std::string& given, const Policy& detected) {
  if (!Lowercase(given).ends_with(".toml")) return FindPolicy(given);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(given));
  return ParsePolicy(text, given, detected);
}

std::string PolicyTemplate() {
  std::string text =
      "# The scheduling rules of your kernel, for `ctxfuzz kernel --policy`. Set those that you "
      "know:\n"
      "# \"open\" accepts what any other value would. docs/reference/policies.md explains each.\n"
      "profile = \"loose\"\n\n";
  for (const auto& [field, value] : PolicyFields(Policy())) {
    text += fmt::format("{:<33} # {}\n", fmt::format("# {} = \"{}\"", field, value),
                        Join(PolicyValues(field), ", "));
  }
  return text;
}

}  // namespace ctxfuzz
