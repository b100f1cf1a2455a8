// Bad input, a missing tool and a failed system call travel as values, up to `cli`, which prints
// them. A broken invariant of our own aborts.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace ctxfuzz {

// The message names the cause and, where there is one, the cure.
struct Error {
  std::string message;
};

template <typename... Args>
Error Fail(fmt::format_string<Args...> format, Args&&... args) {
  return Error{fmt::format(format, std::forward<Args>(args)...)};
}

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : value_(std::move(error)) {}

  bool ok() const { return value_.index() == 0; }
  const Error& error() const { return std::get<1>(value_); }
  T& operator*() & { return std::get<0>(value_); }
  const T& operator*() const& { return std::get<0>(value_); }
  T&& operator*() && { return std::get<0>(std::move(value_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  std::variant<T, Error> value_;
};

// A result with no value. `return Ok();` on success.
using Status = Result<std::monostate>;
inline Status Ok() { return std::monostate{}; }

[[noreturn]] void Abort(const char* condition, const char* file, int line);

}  // namespace ctxfuzz

#define CTXFUZZ_JOIN_(a, b) a##b
#define CTXFUZZ_JOIN(a, b) CTXFUZZ_JOIN_(a, b)

// Returns the error of `expression`, if it has one, from the enclosing function.
#define RETURN_IF_ERROR(expression) \
  if (auto status_ = (expression); !status_.ok()) return status_.error()

// `ASSIGN_OR_RETURN(const std::string text, ReadFile(path));`
#define ASSIGN_OR_RETURN(declaration, expression)                                            \
  auto CTXFUZZ_JOIN(result_, __LINE__) = (expression);                                       \
  if (!CTXFUZZ_JOIN(result_, __LINE__).ok()) return CTXFUZZ_JOIN(result_, __LINE__).error(); \
  declaration = *std::move(CTXFUZZ_JOIN(result_, __LINE__))

// For what only a bug in ctxfuzz can break. Never for what a user or a guest controls.
#define CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::ctxfuzz::Abort(#condition, __FILE__, __LINE__))
