#include "fuzz/compiler/reduce/cut_lines.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/parallel.h"

namespace ctxfuzz::programs {
namespace {

// The lines from `first` up to `end`.
struct Span {
  size_t first;
  size_t end;
};

// The whole statements or declarations that start at brace depth `wanted`.
std::vector<Span> ItemsAt(const Words& lines, int wanted) {
  constexpr size_t kNone = SIZE_MAX;
  std::vector<Span> items;
  int depth = 0;
  size_t first = kNone;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = Trim(lines[i]);
    if (depth == wanted && first == kNone && !line.starts_with('}')) first = i;
    depth += static_cast<int>(std::ranges::count(line, '{') - std::ranges::count(line, '}'));
    const bool goes_on = i + 1 < lines.size() && Trim(lines[i + 1]).starts_with("else");
    const bool ends =
        line.ends_with(';') || line.ends_with('}') || line.starts_with('#') || line.ends_with("*/");
    if (first != kNone && depth == wanted && ends && !goes_on) items.push_back({first, i + 1});
    if (depth < wanted || (depth == wanted && ends && !goes_on)) first = kNone;
  }
  return items;
}

// How often each word occurs.
std::map<std::string, int> CountWords(std::span<const std::string> lines) {
  std::map<std::string, int> counts;
  for (const std::string& line : lines) {
    std::string word;
    for (const char c : line + " ") {
      if (std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_') {
        word += c;
      } else if (!word.empty()) {
        ++counts[std::exchange(word, "")];
      }
    }
  }
  return counts;
}

// The name that a declaration introduces, by its look: the word before the first =, [, ( or ;.
std::string DeclaredName(std::string_view line) {
  const std::string_view head = Trim(line.substr(0, line.find_first_of("=[(;{")));
  const size_t start = head.find_last_of(" *");
  if (start == std::string_view::npos || head.starts_with("return") || head.starts_with("goto"))
    return "";
  return std::string(head.substr(start + 1));
}

class Cutter {
 public:
  Cutter(std::vector<SourceFile>& files, size_t index, const InterestingTest& interesting,
         const std::function<bool()>& expired, int jobs)
      : files_(files),
        index_(index),
        lines_(SplitLines(files[index].text)),
        interesting_(interesting),
        expired_(expired),
        jobs_(jobs) {}

  // Returns whether anything went.
  bool Pass() {
    const size_t before = lines_.size();
    for (int depth = 1; !ItemsAt(lines_, depth).empty(); ++depth) Cut(depth, false);
    // Deleting a declaration that is in use cannot work, so only the unused ones are tried.
    for (size_t size = 0; size != lines_.size();) {
      size = lines_.size();
      for (int depth = 0; !ItemsAt(lines_, depth).empty(); ++depth) Cut(depth, true);
    }
    return lines_.size() < before;
  }

 private:
  std::vector<Span> Candidates(int depth, bool declarations) const {
    std::vector<Span> items = ItemsAt(lines_, depth);
    std::map<std::string, int> uses = CountWords(lines_);
    // A prototype is no use of a function.
    for (const Span& item : ItemsAt(lines_, 0)) {
      const std::string& line = lines_[item.first];
      if (item.end == item.first + 1 && line.ends_with(");") && !Contains(line, "="))
        --uses[DeclaredName(line)];
    }
    std::erase_if(items, [&](const Span& item) {
      const std::string name = DeclaredName(lines_[item.first]);
      if (name.empty() || name == "main") return declarations || name == "main";
      return !declarations || uses[name] > CountWords(std::span(lines_).subspan(
                                               item.first, item.end - item.first))[name];
    });
    return items;
  }

  std::vector<SourceFile> Without(std::span<const Span> spans) const {
    Words lines = lines_;
    for (size_t i = spans.size(); i-- > 0;) {
      lines.erase(lines.begin() + static_cast<ptrdiff_t>(spans[i].first),
                  lines.begin() + static_cast<ptrdiff_t>(spans[i].end));
    }
    std::vector<SourceFile> files = files_;
    files[index_].text = Join(lines, "\n") + "\n";
    return files;
  }

  // From the end backwards, so that a cut leaves the places of the items before it as they are.
  void Cut(int depth, bool declarations) {
    for (size_t size = SIZE_MAX; size > 1 && !expired_();) {
      const std::vector<Span> items = Candidates(depth, declarations);
      size = std::max<size_t>(1, std::min(size / 3, items.size()));
      for (size_t end = items.size(); end > 0 && !expired_();) {
        std::vector<std::span<const Span>> chunks;
        for (size_t at = end; at > 0 && std::ssize(chunks) < jobs_; at -= chunks.back().size()) {
          chunks.push_back(std::span(items).first(at).last(std::min(size, at)));
        }
        std::vector<char> kept(chunks.size());
        ParallelFor(chunks.size(), jobs_,
                    [&](size_t i) { kept[i] = interesting_(Without(chunks[i])) ? 1 : 0; });
        for (size_t i = 0; i < chunks.size(); ++i) {
          end -= chunks[i].size();
          if (kept[i] == 0) continue;
          files_ = Without(chunks[i]);
          lines_ = SplitLines(files_[index_].text);
          break;
        }
      }
    }
  }

  std::vector<SourceFile>& files_;
  size_t index_;
  Words lines_;
  const InterestingTest& interesting_;
  const std::function<bool()>& expired_;
  int jobs_;
};

}  // namespace

std::vector<SourceFile> CutLines(std::vector<SourceFile> files, const InterestingTest& interesting,
                                 const std::function<bool()>& expired, int jobs) {
  for (size_t index = 0; index < files.size(); ++index) {
    Cutter cutter(files, index, interesting, expired, jobs);
    while (cutter.Pass()) {
    }
  }
  return files;
}

}  // namespace ctxfuzz::programs
