#include "oracle/proof/solver.h"

#include <fmt/core.h>

namespace ctxfuzz::proof {
namespace {

// For one query, in Z3's own units of work: some seconds. A timeout would start a thread.
constexpr unsigned kResourceLimit = 30'000'000;

}  // namespace

Solver::Solver(std::function<bool()> out_of_time)
    : solver_(context_, z3::solver::simple()), out_of_time_(std::move(out_of_time)) {
  solver_.set("rlimit", kResourceLimit);
  solver_.set("ctrl_c", false);
}

void Solver::Assume(const Term& condition) {
  assumptions_.push_back(condition);
  solver_.add(condition);
}

std::optional<z3::model> Solver::Check(const Term& condition) {
  if (out_of_time_()) throw OutOfTime();
  solver_.push();
  solver_.add(condition);
  const z3::check_result result = solver_.check();
  std::optional<z3::model> model;
  if (result == z3::sat) model = solver_.get_model();
  solver_.pop();
  if (result == z3::unknown) throw OutOfTime();
  return model;
}

bool Solver::Ask(const Term& condition, std::string_view claim, bool keep) {
  auto known = asked_.find(condition.id());
  if (known == asked_.end()) {
    const bool possible = !Fold(condition).is_false() && Check(condition);
    known = asked_.emplace(condition.id(), Query{condition, possible}).first;
  }
  Query& query = known->second;
  if ((keep || !query.possible) && query.claim.empty() && !claim.empty()) {
    query.claim = claim;
    kept_.push_back(&query);
  }
  return query.possible;
}

bool Solver::Possible(const Term& condition, std::string_view claim) {
  return Ask(condition, claim, false);
}

bool Solver::Reachable(const Term& condition, std::string_view claim) {
  return Ask(condition, claim, true);
}

z3::model Solver::ModelOf(const Term& condition) { return Check(condition).value(); }

std::string Solver::Script() const {
  Terms all = assumptions_;
  for (const Query* query : kept_) all.push_back(query->condition);
  std::string script = "(set-info :smt-lib-version 2.6)\n(set-logic QF_BV)\n";
  for (const Term& symbol : SymbolsOf(AllOf(solver_.ctx(), all)))
    script += symbol.decl().to_string() + "\n";
  for (const Term& assumption : assumptions_)
    script += fmt::format("(assert {})\n", assumption.to_string());
  for (const Query* query : kept_) {
    script +=
        fmt::format("\n; {}\n(push 1)\n(assert {})\n(set-info :status {})\n(check-sat)\n(pop 1)\n",
                    query->claim, query->condition.to_string(), query->possible ? "sat" : "unsat");
  }
  return script;
}

}  // namespace ctxfuzz::proof
