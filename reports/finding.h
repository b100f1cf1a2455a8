// One thing that is wrong, as the user reads it:
//
//   TITLE                                            TARGET, SCOPE
//     EXPLANATION
//     LABEL   DETAIL
//     replay  ctxfuzz replay PATH
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/finding_kind.h"
#include "oracle/task_summary.h"

namespace ctxfuzz {

// A source line that may be at fault.
struct Cause {
  std::string file;  // Without its folders. Empty, and `line` is 0, without debug information.
  int line = 0;
  std::string function;  // An inlined one goes by its own name.

  bool operator==(const Cause&) const = default;
};

inline constexpr size_t kCausesShown = 3;

// "toy.c:92 in cf_take"
std::string FormatCause(const Cause& cause);

struct Finding {
  FindingKind kind = FindingKind::kFault;
  // The same for two occurrences of one fault, and the name of its folder. See MakeSignature.
  std::string signature;
  std::string title;  // "register r9 was not restored"
  std::string target;
  std::string scope;  // "all 8 builds"
  Words explanation;
  std::vector<Detail> details;
  Words registers;     // Those that differ at the first divergence. FP ones by their d names.
  Words compilers;     // The labels of the configurations that fail.
  std::string caveat;  // Why the blame is in doubt, if it is.
  std::optional<uint32_t> address;
  std::string source;                        // "port.S:14"
  std::vector<Cause> causes;                 // Best first.
  std::string confidence;                    // In their order, and why: "high: ...".
  std::vector<TaskSummary> tasks;            // Of a schedule finding, at the step that goes wrong.
  std::map<std::string, std::string> extra;  // More fields for JSON.
  std::map<std::string, uint64_t> numbers;   // Likewise: "line", "hits".
  std::string path;                          // Its folder, once it is saved.
};

// The field of `extra` with the signature of a sequence's symptom alone. Earlier releases went by
// that one, so a finding of `switch` or `kernel` without this field is theirs.
inline constexpr char kSymptomField[] = "symptom_signature";

// What to tell a user who mutes such a signature.
std::string SuccessorNote(const std::string& symptom, const Words& signatures);

// "register-r9-3fa1c2": the kind, a hint for people, and a hash of what identifies the fault.
std::string MakeSignature(FindingKind kind, std::string_view hint, std::string_view identity);

// For a terminal, ending in a line feed. Control characters in the fields are escaped.
std::string FormatFinding(const Finding& finding);

}  // namespace ctxfuzz
