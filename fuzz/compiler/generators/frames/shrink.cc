#include "fuzz/compiler/generators/frames/shrink.h"

#include <bit>
#include <set>

#include "base/hash.h"
#include "fuzz/compiler/generators/frames/statements.h"

namespace ctxfuzz::programs::frames {
namespace {

// Edits a suite in place, the boldest steps first, and takes back each that loses the failure.
class Shrinker {
 public:
  Shrinker(Suite& suite, const std::function<bool(const Suite&)>& fails)
      : suite_(suite), fails_(fails), current_(TextHash()) {}

  bool Pass() {
    const uint64_t before = current_;
    DropFunctions();
    Try(suite_.dialect.global_register, 0);
    for (Function& function : suite_.functions) Simplify(function);
    return current_ != before;
  }

 private:
  uint64_t TextHash() const { return Hash(Render(suite_).files[0].text); }

  // No text is compiled twice.
  template <typename T>
  bool Try(T& place, std::type_identity_t<T> simpler) {
    std::swap(place, simpler);
    const uint64_t hash = TextHash();
    if (hash == current_ || (tried_.insert(hash).second && fails_(suite_))) {
      current_ = hash;
      return true;
    }
    std::swap(place, simpler);
    return false;
  }

  template <typename T>
  void DropEach(std::vector<T>& items, size_t at_least = 0) {
    for (size_t i = items.size(); i-- > 0 && items.size() > at_least;) {
      std::vector<T> fewer = items;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      Try(items, std::move(fewer));
    }
  }

  void Lower(int& count, int least) {
    if (count == least || Try(count, least)) return;
    while (count > least + 1 && Try(count, count - std::max(1, count / 3))) {
    }
  }

  void DropFunctions() {
    for (size_t size = suite_.functions.size() / 2; size > 0; size /= 2) {
      for (size_t first = 0; first < suite_.functions.size();) {
        const auto keep = [&](size_t i) {
          return i - first >= size || i == suite_.tests[0].function;
        };
        Suite fewer = Select(suite_, keep);
        if (fewer.functions.size() == suite_.functions.size() || !Try(suite_, std::move(fewer)))
          first += size;
      }
    }
  }

  void Simplify(Function& function) {
    if (!Try(function.body, {})) DropEach(function.body);
    Try(function.exit, {ReturnStatement()});
    DropEach(function.attributes);
    Try(function.handler, false);
    Try(function.exception, Exception::kIrq);
    Try(function.nested, false);
    Lower(function.reals, 0);
    Lower(function.longs, 0);
    Lower(function.integers, 1);
    Simplify(function.signature);
    Simplify(function.body);
    Simplify(function.exit);
    SimplifyExit(function);
  }

  // So that a tail call is left only where it matters that it is one.
  void SimplifyExit(Function& function) {
    if (!function.body.empty() && (function.body.back().kind->traits & kExits) != 0) {
      Function shorter = function;
      shorter.exit = shorter.body.back();
      shorter.body.pop_back();
      Try(function, std::move(shorter));
    }
    if (function.exit.kind == ReturnStatement()) return;
    Function plain = function;
    Statement& call = plain.body.emplace_back(std::exchange(plain.exit, {ReturnStatement()}));
    call.kind = CallStatement();
    call.callee.result = function.signature.result;
    Try(function, std::move(plain));
  }

  void Simplify(std::vector<Statement>& body) {
    for (size_t i = 0; i < body.size(); ++i) {
      // In place of a block, its statements.
      while (!body[i].body.empty()) {
        std::vector<Statement> flat = body;
        flat.erase(flat.begin() + static_cast<ptrdiff_t>(i));
        flat.insert(flat.begin() + static_cast<ptrdiff_t>(i), body[i].body.begin(),
                    body[i].body.end());
        if (!Try(body, std::move(flat))) break;
      }
      Simplify(body[i]);
    }
  }

  void Simplify(Statement& statement) {
    DropEach(statement.body);
    if ((statement.kind->traits & kExits) != 0) Try(statement.kind, ReturnStatement());
    if (!Try(statement.amount, 0)) {
      for (int bit = std::bit_width(statement.amount); bit-- > 0;) {
        Try(statement.amount, statement.amount & ~(1U << bit));
      }
    }
    Simplify(statement.callee);
    Simplify(statement.body);
  }

  void Simplify(Signature& signature) {
    if (Try(signature, {}) || Try(signature, {.parameters = {Type()}})) return;
    Try(signature.base_pcs, false);
    Try(signature.swift, false);
    Try(signature.named, 0);
    Simplify(signature.result);
    Try(signature.parameters, std::vector<Type>(signature.parameters.size()));
    DropEach(signature.parameters);
    for (Type& type : signature.parameters) Simplify(type);
  }

  void Simplify(Type& type) {
    if (Try(type, {}) || Try(type, {Scalar::kU64})) return;
    Try(type.packed, false);
    Try(type.is_union, false);
    Try(type.gap, false);
    Try(type.reversed, false);
    Try(type.alignment, 0);
    DropEach(type.fields, 1);
    for (Field& field : type.fields) {
      if (Try(field, {})) continue;
      Try(field.alignment, 0);
      Try(field.scalar, Scalar::kU32);
      Lower(field.elements, 0);
    }
  }

  Suite& suite_;
  const std::function<bool(const Suite&)>& fails_;
  uint64_t current_;
  std::set<uint64_t> tried_;
};

}  // namespace

Suite Select(const Suite& suite, const std::function<bool(size_t)>& keep) {
  Suite selected = {.dialect = suite.dialect, .split = suite.split};
  for (size_t i = 0; i < suite.functions.size(); ++i) {
    if (!keep(i)) continue;
    for (const Test& test : suite.tests) {
      if (test.function == i) selected.tests.push_back({selected.functions.size(), test.input});
    }
    selected.functions.push_back(suite.functions[i]);
  }
  return selected;
}

Suite Shrink(Suite suite, const std::function<bool(const Suite&)>& fails) {
  Shrinker shrinker(suite, fails);
  // A later pass seldom gains anything, and each costs as many compiles as there are steps.
  for (int pass = 0; pass < 3 && shrinker.Pass(); ++pass) {
  }
  return suite;
}

}  // namespace ctxfuzz::programs::frames
