#include "oracle/proof/terms.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace ctxfuzz::proof {

std::optional<uint32_t> NumberOf(const Term& term) {
  return term.is_numeral() ? std::optional(term.get_numeral_uint()) : std::nullopt;
}

Term Fold(const Term& term) {
  if (term.is_const()) return term;
  const Term simple = term.simplify();
  return simple.is_numeral() || simple.is_true() || simple.is_false() ? simple : term;
}

Sum SplitSum(const Term& term) {
  if (const auto number = NumberOf(term)) return {std::nullopt, *number};
  if (term.decl().decl_kind() == Z3_OP_BADD && term.num_args() == 2 && term.arg(1).is_numeral())
    return {term.arg(0), *NumberOf(term.arg(1))};
  return {term, 0};
}

Term Plus(const Term& a, uint32_t b) {
  const Sum sum = SplitSum(a);
  const Term offset = Word(a.ctx(), sum.offset + b);
  return !sum.base ? offset : sum.offset + b == 0 ? *sum.base : *sum.base + offset;
}

Term Plus(const Term& a, const Term& b) {
  const Sum left = SplitSum(a), right = SplitSum(b);
  if (!right.base) return Plus(a, right.offset);
  return Plus(left.base ? *left.base + *right.base : *right.base, left.offset + right.offset);
}

Term Minus(const Term& a, const Term& b) {
  const auto number = NumberOf(b);
  return number ? Plus(a, -*number) : Fold(a - b);
}

Term Masked(const Term& term, uint32_t mask) {
  // For low bits, Z3 looks into a sum only through an extract.
  const bool low = (~mask & (~mask + 1)) == 0 && mask != UINT32_MAX && mask != 0;
  const Term rest =
      low ? term.extract(std::countr_zero(mask) - 1, 0) : term & Word(term.ctx(), ~mask);
  return NumberOf(Fold(rest)) == 0U ? term : Fold(term & Word(term.ctx(), mask));
}

Term LowBytes(const Term& term, uint32_t bytes) {
  return Masked(term, UINT32_MAX >> (32 - 8 * bytes));
}

Term Extended(const Term& term, unsigned bits, bool is_signed) {
  const unsigned more = bits - term.get_sort().bv_size();
  return is_signed ? z3::sext(term, more) : z3::zext(term, more);
}

Term Repeated(const Term& word, uint32_t bytes) {
  return bytes == 4 ? word : Fold(word.extract(8 * bytes - 1, 0).repeat(4 / bytes));
}

Term Merged(const Term& old, const Term& value, uint32_t mask) {
  return Fold(Masked(old, ~mask) | Masked(value, mask));
}

Term BitOf(const Term& word, unsigned number) { return Fold(word.extract(number, number) == 1); }

Term AsBit(const Term& condition, unsigned number) {
  return z3::ite(condition, Word(condition.ctx(), 1U << number), Word(condition.ctx(), 0));
}

Term Equals(const Term& word, uint32_t value) { return word == Word(word.ctx(), value); }

Term AllOf(z3::context& context, const Terms& conditions) {
  z3::expr_vector all(context);
  for (const Term& condition : conditions) all.push_back(condition);
  return all.empty() ? context.bool_val(true) : all.size() == 1 ? all[0] : z3::mk_and(all);
}

Terms SymbolsOf(const Term& term) {
  Terms symbols;
  std::unordered_set<unsigned> seen;
  for (Terms pending = {term}; !pending.empty();) {
    const Term next = pending.back();
    pending.pop_back();
    if (!seen.insert(next.id()).second) continue;
    if (next.decl().decl_kind() == Z3_OP_UNINTERPRETED) symbols.push_back(next);
    for (unsigned i = 0; i < next.num_args(); ++i) pending.push_back(next.arg(i));
  }
  return symbols;
}

bool IsAmong(const Term& term, const Terms& terms) {
  return std::ranges::any_of(terms, [&](const Term& other) { return z3::eq(term, other); });
}

bool UsesOnly(const Term& term, const Terms& symbols) {
  return std::ranges::all_of(SymbolsOf(term), [&](const Term& s) { return IsAmong(s, symbols); });
}

Term Substitute(Term term, const Terms& from, const Terms& to) {
  z3::expr_vector sources(term.ctx()), targets(term.ctx());
  for (const Term& source : from) sources.push_back(source);
  for (const Term& target : to) targets.push_back(target);
  return term.substitute(sources, targets);
}

}  // namespace ctxfuzz::proof
