#include "base/toml.h"

#include <toml++/toml.h>

#include "base/spelling.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxBytes = 1 << 20;
// The parser recurses over the parts of a dotted key.
constexpr size_t kMaxLineBytes = 10'000;

}  // namespace

struct TomlTable::File {
  struct Opened {
    const toml::table* table;
    Words known_keys;
  };

  const toml::node* Ask(size_t index, const std::string& key) {
    opened[index].known_keys.push_back(key);
    return opened[index].table->get(key);
  }

  std::string name;
  toml::table root;
  std::vector<Opened> opened;
  std::optional<Error> error;
};

Result<TomlTable> TomlTable::Load(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Parse(text, path);
}

Result<TomlTable> TomlTable::Parse(std::string_view text, const std::string& file_name) {
  if (text.size() > kMaxBytes) return Fail("'{}' is larger than the limit of 1 MB", file_name);
  if (Contains(text, {"\0", 1})) return Fail("'{}' is not UTF-8 text. Save it as UTF-8", file_name);
  const Words lines = SplitLines(text);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].size() <= kMaxLineBytes) continue;
    return Fail("{}:{}: the line is longer than the limit of 10,000 bytes", file_name, i + 1);
  }
  const auto file = std::make_shared<File>();
  file->name = file_name;
  try {
    file->root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const bool backslash = Contains(error.description(), "escape sequence");
    return Fail("{}:{}: {}{}", file_name, error.source().begin.line, error.description(),
                backslash ? ". Write a path with / or in 'single quotes'" : "");
  }
  file->opened.push_back({&file->root});
  return TomlTable(file, 0);
}

std::optional<std::string> TomlTable::Text(const std::string& key) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) Reject(key, "must be text in quotes");
  return node->value_exact<std::string>();
}

std::optional<int64_t> TomlTable::Number(const std::string& key, int64_t low, int64_t high) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  const std::optional<int64_t> number = node->value_exact<int64_t>();
  if (number && *number >= low && *number <= high) return number;
  Reject(key, fmt::format("must be a whole number from {} to {}", low, high));
  return std::nullopt;
}

std::optional<bool> TomlTable::Flag(const std::string& key) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) Reject(key, "must be true or false");
  return node->value_exact<bool>();
}

std::optional<Seconds> TomlTable::Duration(const std::string& key) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  const Result<Seconds> duration = ParseDuration(
      node->is_number() ? fmt::format("{}", node->value_or(0.0)) : node->value_or(std::string()));
  if (duration.ok()) return *duration;
  Reject(key, duration.error().message);
  return std::nullopt;
}

std::optional<Words> TomlTable::List(const std::string& key) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  if (node->is_string()) return Words{node->as_string()->get()};
  const toml::array* array = node->as_array();
  if (array == nullptr || !(array->empty() || array->is_homogeneous(toml::node_type::string))) {
    Reject(key, R"(must be a list of texts, such as ["a", "b"])");
    return std::nullopt;
  }
  Words words;
  for (const toml::node& element : *array) words.push_back(element.as_string()->get());
  return words;
}

std::optional<Words> TomlTable::Values(const std::string& key) {
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return std::nullopt;
  Words words;
  const auto add = [&](const toml::node& value) {
    if (const auto number = value.value_exact<int64_t>()) {
      words.push_back(std::to_string(*number));
    } else if (const auto text = value.value_exact<std::string>()) {
      words.push_back(*text);
    } else {
      Reject(key, R"(must be a list of whole numbers and texts, such as [1, "a"])");
    }
  };
  if (!node->is_array()) {
    add(*node);
    return words;
  }
  for (const toml::node& element : *node->as_array()) add(element);
  return words;
}

Words TomlTable::Keys() const {
  Words keys;
  for (const auto& [key, value] : *file_->opened[index_].table) keys.emplace_back(key.str());
  return keys;
}

std::vector<TomlTable> TomlTable::Tables(const std::string& key) {
  std::vector<TomlTable> tables;
  const auto open = [&](const toml::node& node) {
    tables.push_back(TomlTable(file_, file_->opened.size()));
    file_->opened.push_back({node.as_table()});
  };
  const toml::node* node = file_->Ask(index_, key);
  if (node == nullptr) return tables;
  if (node->is_table()) {
    open(*node);
  } else if (node->is_array_of_tables()) {
    for (const toml::node& element : *node->as_array()) open(element);
  } else {
    Reject(key, fmt::format("must be a table that starts with the line [[{}]]", key));
  }
  return tables;
}

void TomlTable::Reject(const std::string& key, const std::string& message) {
  if (file_->error) return;
  const toml::table* table = file_->opened[index_].table;
  const toml::node* node = table->contains(key) ? table->get(key) : table;
  file_->error = Fail("{}:{}: {}: {}", file_->name, node->source().begin.line, key, message);
}

Status TomlTable::Finish() const {
  // A misspelt key comes first, since it is the likely cause of a missing one.
  for (const auto& [table, known_keys] : file_->opened) {
    for (const auto& [key, value] : *table) {
      if (HasWord(known_keys, key.str())) continue;
      return Fail("{}:{}: unknown key '{}'. {}", file_->name, key.source().begin.line, key.str(),
                  Suggestion(key.str(), known_keys));
    }
  }
  if (file_->error) return *file_->error;
  return Ok();
}

}  // namespace ctxfuzz
