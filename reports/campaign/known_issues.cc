#include "reports/campaign/known_issues.h"

#include "base/toml.h"
#include "reports/campaign/store.h"

namespace ctxfuzz {

Result<KnownIssues> LoadKnownIssues(const Path& path) {
  ASSIGN_OR_RETURN(TomlTable file, TomlTable::Load(path));
  file.Number("format", 1, 1);
  KnownIssues issues;
  for (TomlTable& issue : file.Tables("issue")) {
    const std::string signature = Lowercase(Trim(issue.Text("signature").value_or("")));
    const std::string reason(Trim(issue.Text("reason").value_or("")));
    if (!IsPlainName(signature)) {
      issue.Reject("signature", "give the name of a finding's folder, such as register-r9-3fa1c2");
    }
    if (reason.empty()) issue.Reject("reason", "say why this finding is muted");
    issues[signature] = reason;
  }
  RETURN_IF_ERROR(file.Finish());
  return issues;
}

}  // namespace ctxfuzz
