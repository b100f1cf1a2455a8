// Asks Z3, and keeps the queries on which a proof rests.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "oracle/proof/terms.h"

namespace ctxfuzz::proof {

// Thrown when the time is up, or the solver gives up on a query.
struct OutOfTime {};

class Solver {
 public:
  explicit Solver(std::function<bool()> out_of_time);

  z3::context& context() { return context_; }
  // For all queries. Call it before the first.
  void Assume(const Term& condition);

  // A query that is unsatisfiable goes into the script, under `claim`.
  bool Possible(const Term& condition, std::string_view claim);
  // Likewise, but one that is satisfiable does too.
  bool Reachable(const Term& condition, std::string_view claim);
  // `condition` must be possible.
  z3::model ModelOf(const Term& condition);

  // In SMT-LIB 2, with the status that each query must have.
  std::string Script() const;
  size_t query_count() const { return kept_.size(); }

  void SetTimeLimit(std::function<bool()> out_of_time) { out_of_time_ = std::move(out_of_time); }

 private:
  struct Query {
    Term condition;
    bool possible;
    std::string claim{};  // Empty unless it is kept.
  };

  std::optional<z3::model> Check(const Term& condition);
  bool Ask(const Term& condition, std::string_view claim, bool keep);

  z3::context context_;
  z3::solver solver_;
  std::function<bool()> out_of_time_;
  Terms assumptions_;
  std::map<unsigned, Query> asked_;  // By the term's id.
  std::vector<const Query*> kept_;
};

}  // namespace ctxfuzz::proof
