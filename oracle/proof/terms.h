// Z3's terms as 32-bit words. A term is simplified only where that gives a constant, so that the
// queries keep the shape of the instructions, and an address stays a base plus an offset.
#pragma once

#include <z3++.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ctxfuzz::proof {

using Term = z3::expr;
using Terms = std::vector<Term>;

inline Term Word(z3::context& context, uint32_t value) { return context.bv_val(value, 32); }
std::optional<uint32_t> NumberOf(const Term& term);

// The constant that `term` simplifies to, or else itself.
Term Fold(const Term& term);

struct Sum {
  std::optional<Term> base;
  uint32_t offset = 0;
};
Sum SplitSum(const Term& term);

Term Plus(const Term& a, uint32_t b);
Term Plus(const Term& a, const Term& b);
Term Minus(const Term& a, const Term& b);

// `term` itself if it has no other bits.
Term Masked(const Term& term, uint32_t mask);
Term LowBytes(const Term& term, uint32_t bytes);
Term Extended(const Term& term, unsigned bits, bool is_signed);
// A word of copies of the low `bytes` of `word`.
Term Repeated(const Term& word, uint32_t bytes);
// `old`, with the bits of `mask` from `value`.
Term Merged(const Term& old, const Term& value, uint32_t mask);
Term BitOf(const Term& word, unsigned number);
Term AsBit(const Term& condition, unsigned number);
Term Equals(const Term& word, uint32_t value);

Term AllOf(z3::context& context, const Terms& conditions);

Terms SymbolsOf(const Term& term);
bool IsAmong(const Term& term, const Terms& terms);
bool UsesOnly(const Term& term, const Terms& symbols);
Term Substitute(Term term, const Terms& from, const Terms& to);

}  // namespace ctxfuzz::proof
