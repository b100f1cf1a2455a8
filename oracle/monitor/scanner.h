// The tokens of edge labels and of properties. White space between them is skipped.
#pragma once

#include <string>
#include <string_view>

#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

// Looks constants up, and remembers which were used.
struct ConstantTable {
  Constants given;
  Constants used;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(Trim(text)) {}

  bool AtEnd() const { return rest_.empty(); }
  // Takes punctuation, if it comes next.
  bool Take(std::string_view symbol);
  // Takes a whole name, in any letter case, if it comes next.
  bool TakeWord(std::string_view word);
  // Letters, digits and _ . : - $ /. Empty if none comes next.
  std::string TakeName();

  Status Expect(std::string_view symbol);
  Status ExpectEnd() const;
  Result<std::string> ExpectName(std::string_view what);

  // A whole number, or a constant: NAME or NAME(). ns, us, ms and s give nanoseconds.
  Result<int64_t> ExpectNumber(ConstantTable& constants);

  // "expected WHAT before 'the rest'"
  Error Expected(std::string_view what) const;

 private:
  std::string_view rest_;
};

// "limit=400", as --set and a model's defaults give it.
Status ParseConstant(std::string_view text, Constants& constants);

}  // namespace ctxfuzz::monitor
