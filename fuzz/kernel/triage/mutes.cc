#include "fuzz/kernel/triage/mutes.h"

#include <algorithm>

#include "fuzz/kernel/triage/edits.h"
#include "fuzz/kernel/triage/shrink.h"
#include "fuzz/kernel/triage/signature.h"

namespace ctxfuzz {
namespace {

// A muted symptom needs no diagnosis. Its first failures get one, to tell the user its successors.
constexpr int kSymptomHitsDiagnosed = 8;

// Equal values can hide some of a fault's registers, but never add one.
bool MayBeSameFault(const Failure& known, const Failure& failure) {
  return known.kind == failure.kind && known.rule == failure.rule &&
         (failure.registers & ~known.registers) == 0;
}

bool LandsIn(const Tracer& tracer, const std::set<uint32_t>& window) {
  const auto inside = [&](const Tracer::Landing& landing) { return window.contains(landing.pc); };
  return std::ranges::any_of(tracer.landings(), inside) ||
         std::ranges::any_of(tracer.unclaimed(), inside);
}

}  // namespace

std::string FormatSuccessors(const Successors& successors) {
  std::string text;
  for (const auto& [symptom, signatures] : successors) {
    for (const std::string& signature : signatures)
      text += fmt::format("{} {}\n", symptom, signature);
  }
  return text;
}

// A last line that was cut short is left out.
void AddSuccessors(std::string_view text, Successors& successors) {
  for (const std::string& line : SplitLines(text.substr(0, text.rfind('\n') + 1))) {
    const Words pair = Split(line, ' ');
    if (pair.size() == 2) successors[pair[0]].insert(pair[1]);
  }
}

void NoteSuccessors(const Successors& successors, Report& report) {
  for (const auto& [symptom, signatures] : successors) {
    report.Merge({.notes = {SuccessorNote(symptom, {signatures.begin(), signatures.end()})}});
  }
}

std::optional<size_t> Mutes::Find(const std::string& signature) const {
  const auto muted = std::ranges::find(signatures_, signature);
  return muted != signatures_.end() ? std::optional<size_t>(muted - signatures_.begin())
                                    : std::nullopt;
}

Status Mutes::Open() {
  if (tracer_ != nullptr) return Ok();
  ASSIGN_OR_RETURN(triage_, Triage::Open(build_));
  ASSIGN_OR_RETURN(tracer_, triage_->OpenTracer());
  return Ok();
}

bool Mutes::Holds(const Predicate& predicate, const Sequence& sequence) {
  tracer_->Run(sequence);
  return tracer_->FindPredicates().contains(predicate);
}

// A long sequence does many things by chance, so there only a rare mark or a recent one counts.
std::optional<size_t> Mutes::Recognize(const FailingRun& failing_run, const Sequence* unpruned) {
  const auto may_be = [&](const Known& known) {
    return MayBeSameFault(known.failure, failing_run.failure);
  };
  if (std::ranges::none_of(known_, may_be)) return std::nullopt;
  tracer_->Run(failing_run.sequence);
  for (const Known& known : known_) {
    const FaultMark& mark = known.mark;
    if (may_be(known) && !mark.predicate &&
        (mark.window.empty() || LandsIn(*tracer_, mark.window))) {
      return known.place;
    }
  }
  const Tracer::Predicates predicates = tracer_->FindPredicates();
  const size_t last_call_begins = tracer_->last_call_begins();
  const bool plain = unpruned != nullptr && TimedInterrupts(failing_run.sequence).empty();
  for (const Known& known : known_) {
    const FaultMark& mark = known.mark;
    const auto holds = mark.predicate ? predicates.find(*mark.predicate) : predicates.end();
    if (!may_be(known) || holds == predicates.end()) continue;
    const bool telling =
        mark.in_last_call ? holds->second.last >= last_call_begins : mark.rare || plain;
    if (telling && (unpruned == nullptr || Holds(*mark.predicate, *unpruned))) return known.place;
  }
  return std::nullopt;
}

Result<Mutes::Named> Mutes::ShrinkAndName(const FailingRun& failing_run,
                                          const std::function<bool(const Sequence&)>& allowed) {
  const FailingRun shrunk = Shrink(*triage_, failing_run, allowed);
  ASSIGN_OR_RETURN(const Diagnosis diagnosis, Diagnose(*triage_, shrunk));
  return Named{shrunk, diagnosis.mark,
               SignatureOf(kernel_.name, *build_.image, shrunk.failure, diagnosis)};
}

// If it shrinks to a muted fault whose line it never ran, it has another, so keep off that line.
Result<Mutes::Named> Mutes::Name(const FailingRun& failing_run) {
  ASSIGN_OR_RETURN(const Named named, ShrinkAndName(failing_run, {}));
  const std::optional<Predicate>& line = named.mark.predicate;
  if (!Find(named.signature) || !line || line->kind != RankedPredicate::Kind::kLineRuns ||
      Holds(*line, failing_run.sequence)) {
    return named;
  }
  return ShrinkAndName(failing_run,
                       [&](const Sequence& sequence) { return !Holds(*line, sequence); });
}

Result<FailingRun> Mutes::ShrinkPastMuted(const FailingRun& failing_run) {
  RETURN_IF_ERROR(Open());
  if (signatures_.empty()) return Shrink(*triage_, failing_run);
  ASSIGN_OR_RETURN(const Named named, Name(failing_run));
  return named.shrunk;
}

std::optional<size_t> Mutes::Match(const Sequence& failing) {
  if (signatures_.empty() || !Open().ok()) return std::nullopt;
  const std::optional<Failure> failure = triage_->Judge(failing);
  if (!failure) return std::nullopt;
  std::optional<size_t> symptom = Find(SymptomSignatureOf(kernel_.name, *failure));
  if (symptom && ++symptom_hits_[*symptom] > kSymptomHitsDiagnosed) return symptom;
  if (build_.cores() > 1) {
    // No mark tells two such faults apart, so each failure is shrunk.
    const Result<Named> named = symptom ? Error{} : ShrinkAndName({failing, *failure}, {});
    return named.ok() ? Find(named->signature) : symptom;
  }
  if (const auto place = Recognize({failing, *failure}, nullptr)) return place;
  const FailingRun pruned = Prune(*triage_, {failing, *failure});
  if (const auto place = Recognize(pruned, &failing)) return place;
  if (!symptom) symptom = Find(SymptomSignatureOf(kernel_.name, pruned.failure));

  const Result<Named> named = Name({failing, *failure});
  if (!named.ok()) return symptom;
  if (symptom) successors_[signatures_[*symptom]].insert(named->signature);
  const std::optional<size_t> place = symptom ? symptom : Find(named->signature);
  if (place) known_.push_back({pruned.failure, named->mark, *place});
  return place;
}

}  // namespace ctxfuzz
