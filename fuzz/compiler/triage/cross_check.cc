#include "fuzz/compiler/triage/cross_check.h"

#include <algorithm>
#include <set>

#include "fuzz/compiler/run/comparison_builds.h"
#include "fuzz/compiler/screens/confirm_on_qemu.h"
#include "fuzz/compiler/screens/screens.h"
#include "fuzz/compiler/screens/unspecified_behavior.h"

namespace ctxfuzz::programs {
namespace {

// Each distinct set of flags that changes the program's meaning needs witnesses of its own.
constexpr size_t kMaxMeanings = 3;
// A build counts as hung when it outlasts an unoptimised one this many times over.
constexpr uint64_t kHangFactor = 10;

bool Unfinished(const Trial& trial) { return SymptomOf(trial) == Symptom::kHang; }

// Then it ran only in part, through no fault of the compiler's. A generated program makes no such
// request, so there it comes from a wild jump, and is a failure like any other.
bool WasRefused(const Program& program, const Trial& trial) {
  return !trial.run.refused.empty() && program.generator.empty();
}

// Why `trial` is no evidence, or nothing if it is. `any_ran` is about the program's other builds.
std::string WhyUnchecked(const Program& program, const Trial& trial, bool any_ran) {
  if (!trial.build.built()) return trial.build.Reason();
  if (!trial.ran() && (any_ran || !program.generator.empty())) return "this build has no main";
  if (!WasRefused(program, trial)) return "";
  return fmt::format("its semihosting request {} was refused", trial.run.refused);
}

// The builds that have a say, and what they say.
struct Poll {
  std::vector<const Trial*> voters;
  Decision decision;
};

Poll TakePoll(const Program& program, const std::vector<Trial>& trials) {
  const bool ends_quickly = std::ranges::any_of(trials, [&](const Trial& t) {
    return t.ran() && !IsOptimised(t.config) && SymptomOf(t) == Symptom::kNone &&
           t.run.instructions < program.instructions / kHangFactor;
  });
  Poll poll;
  std::vector<Ballot> ballots;
  for (const Trial& trial : trials) {
    if (!trial.ran() || WasRefused(program, trial) || (Unfinished(trial) && !ends_quickly))
      continue;
    poll.voters.push_back(&trial);
    ballots.push_back({static_cast<int>(trial.config.compiler.family), IsOptimised(trial.config),
                       SymptomOf(trial) == Symptom::kNone, trial.run.output, trial.run.volatiles,
                       trial.config.compiler.is_compcert()});
  }
  poll.decision = Vote(ballots);
  return poll;
}

// Those that fail come first.
std::vector<const Trial*> Dissenters(const Program& program, const std::vector<Trial>& trials) {
  std::vector<const Trial*> failing;
  std::vector<const Trial*> differing;
  const Trial* first = nullptr;
  for (const Trial& trial : trials) {
    if (!trial.ran() || WasRefused(program, trial)) continue;
    if (SymptomOf(trial) != Symptom::kNone) {
      failing.push_back(&trial);
    } else if (first == nullptr) {
      first = &trial;
    } else if (SymptomOf(trial, &first->run) != Symptom::kNone) {
      differing.insert(differing.end(), {&trial, first});
    }
  }
  failing.insert(failing.end(), differing.begin(), differing.end());
  return failing;
}

Status CallWitnesses(Program program, const std::vector<const Trial*>& about,
                     std::string_view level, int jobs, std::vector<Trial>& trials) {
  std::set<Words> meanings;
  std::vector<Config> configs;
  // A build left without witnesses still votes, so it ends up accused or in doubt.
  for (const Trial* trial : about) {
    if (meanings.size() == kMaxMeanings ||
        !meanings.insert(SemanticFlags(trial->config.flags)).second)
      continue;
    for (const Config& other : ComparisonBuilds(trial->config, level)) {
      const auto same = [&](const Trial& t) {
        return t.config.compiler.command == other.compiler.command && t.config.flags == other.flags;
      };
      if (program.partner || std::ranges::none_of(trials, same)) configs.push_back(other);
    }
  }
  program.partner.reset();
  ASSIGN_OR_RETURN(const std::vector<Trial> heard, TryProgram(program, configs, jobs));
  trials.insert(trials.end(), heard.begin(), heard.end());
  return Ok();
}

void Accuse(const Trial& trial, const Trial* control, std::vector<SuspectBuild>& suspects) {
  const Failure failure = FailureOf(trial, control != nullptr ? &control->run : nullptr);
  for (SuspectBuild& other : suspects) {
    if (other.failing.config.compiler.family == trial.config.compiler.family &&
        other.failure.ShownBy(trial)) {
      other.compilers.push_back(trial.config.label);
      return;
    }
  }
  suspects.push_back({trial,
                      {trial.config.label},
                      control != nullptr ? std::optional(*control) : std::nullopt,
                      failure});
}

// An assembler's complaint may be about the program's own inline assembly.
Result<bool> IsCompilersCrash(const Program& program, const Trial& trial) {
  if (!trial.crash || trial.crash->pass != "assembler" || !program.facts.has_assembly)
    return trial.crash.has_value();
  if (program.generator.empty()) return false;
  for (const char* level : {"-O0", "-O2"}) {
    for (const Config& other : ComparisonBuilds(trial.config, level)) {
      ASSIGN_OR_RETURN(const Artifact build, BuildProgram(program, other));
      if (build.built()) return true;
    }
  }
  return false;
}

// An unoptimised build that gives the right answer is the plainest to compare with.
const Trial* ChooseControl(const Poll& poll) {
  const Trial* right = poll.voters[*poll.decision.right];
  for (const Trial* voter : poll.voters) {
    if (!IsOptimised(voter->config) && SymptomOf(*voter, &right->run) == Symptom::kNone)
      return voter;
  }
  return right;
}

std::string HowItEnds(const Trial& trial) {
  if (const std::optional<Violation>& violation = trial.run.violation)
    return "it breaks the calling convention at " + trial.image->Where(violation->pc);
  if (trial.run.end == Execution::End::kExited)
    return fmt::format("exit status {}", trial.run.status);
  return Describe(trial.run.stop) + " at " + trial.image->Where(trial.run.stop.pc);
}

std::string Doubt(const Program& program, const Poll& poll) {
  if (poll.voters.empty()) {
    return fmt::format("no build ended within {} instructions (see --instructions)",
                       WithCommas(program.instructions));
  }
  const auto failing = std::ranges::find_if(
      poll.voters, [](const Trial* t) { return t->run.violation || !t->run.exited_cleanly(); });
  return fmt::format("no compiler is blamed: {}{}", poll.decision.doubt,
                     failing != poll.voters.end() ? " (" + HowItEnds(**failing) + ")" : "");
}

// Keeps the accusation, or sets the doubt.
Status Examine(const Program& program, const Poll& poll, SuspectBuild suspect, int jobs,
               Judgement& judgement) {
  ASSIGN_OR_RETURN(const std::optional<std::string> fault, ScreenProgram(program, suspect, jobs));
  if (fault) {
    judgement.doubt = "no compiler is blamed, since the program seems to be at fault: " + *fault;
    return Ok();
  }
  ASSIGN_OR_RETURN(const std::optional<std::string> contradiction, ConfirmOnQemu(program, suspect));
  if (contradiction) {
    judgement.doubt = "no compiler is blamed: " + *contradiction;
    return Ok();
  }
  const auto own_family_is_right = [&](const Trial* t) {
    return t->config.compiler.family == suspect.failing.config.compiler.family &&
           SymptomOf(*t, &suspect.control->run) == Symptom::kNone;
  };
  if (program.generator.empty() && std::ranges::none_of(poll.voters, own_family_is_right)) {
    ASSIGN_OR_RETURN(const std::string choice, FindFamiliesChoice(program));
    if (!choice.empty() && suspect.failing.ComputesSomethingElse()) {
      judgement.doubt =
          "no compiler is blamed: the families differ even at -O0, and C leaves it to each " +
          choice;
      return Ok();
    }
    suspect.caveats.emplace_back(
        "this family fails at -O0 too, as it would if the program relied on something that C "
        "leaves to the compiler, such as the order of evaluation");
  }
  judgement.suspects.push_back(std::move(suspect));
  return Ok();
}

Status JudgeRuns(const Program& program, const std::vector<Trial>& trials,
                 std::vector<const Trial*> about, int jobs, Judgement& judgement) {
  std::vector<Trial> all = trials;
  RETURN_IF_ERROR(CallWitnesses(program, about, "-O0", jobs, all));
  Poll poll = TakePoll(program, all);
  if (!poll.decision.right && !poll.voters.empty()) {
    RETURN_IF_ERROR(CallWitnesses(program, about, "-O2", jobs, all));
    poll = TakePoll(program, all);
  }
  judgement.compared = poll.voters.size() > 1;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (!Unfinished(all[i])) continue;
    const Item build = BuildItem(program.target->name, all[i].config.label);
    if (std::ranges::count(poll.voters, &all[i]) != 0) {
      judgement.ledger.Check(build);
    } else {
      judgement.ledger.Skip(build, "it did not end (see --instructions)");
    }
  }
  if (!poll.decision.right) {
    judgement.doubt = Doubt(program, poll);
    return Ok();
  }
  const Trial* control = ChooseControl(poll);
  judgement.right = control->run;
  std::vector<SuspectBuild> suspects;
  for (const size_t index : poll.decision.wrong) {
    const Trial* trial = poll.voters[index];
    const bool other = trial >= all.data() + trials.size();
    if (!other && SymptomOf(*trial, &control->run) != Symptom::kNone)
      Accuse(*trial, control, suspects);
  }
  const size_t crashes = judgement.suspects.size();
  for (SuspectBuild& suspect : suspects) {
    RETURN_IF_ERROR(Examine(program, poll, std::move(suspect), jobs, judgement));
    if (judgement.doubt.empty()) continue;
    judgement.suspects.resize(crashes);
    break;
  }
  return Ok();
}

}  // namespace

Result<Judgement> CrossCheck(const Program& program, const std::vector<Trial>& trials, int jobs,
                             bool call_witnesses) {
  Judgement judgement;
  const bool any_ran = std::ranges::any_of(trials, &Trial::ran);
  std::vector<const Trial*> ended;
  for (const Trial& trial : trials) {
    const Item build = BuildItem(program.target->name, trial.config.label);
    judgement.ledger.Plan(build);
    ASSIGN_OR_RETURN(const bool crashed, IsCompilersCrash(program, trial));
    if (crashed) {
      Accuse(trial, nullptr, judgement.suspects);
      judgement.ledger.Check(build);
    } else if (const std::string why = WhyUnchecked(program, trial, any_ran); !why.empty()) {
      // Even where other builds make no such request, part of the program has not been tried.
      if (WasRefused(program, trial))
        judgement.ledger.AddDoubt("the program may only print and exit, and asks for " +
                                  trial.run.refused);
      judgement.ledger.Skip(build, why);
    } else if (!Unfinished(trial)) {
      ++judgement.checked;
      judgement.ledger.Check(build);
      if (trial.ran()) ended.push_back(&trial);
    }
  }
  if (!ended.empty()) judgement.right = ended.back()->run;
  judgement.compared = ended.size() > 1;
  std::vector<const Trial*> about = Dissenters(program, trials);
  if (call_witnesses && !ended.empty()) about.push_back(ended[0]);
  if (!about.empty()) {
    judgement.right.reset();
    RETURN_IF_ERROR(JudgeRuns(program, trials, about, jobs, judgement));
  }
  return judgement;
}

}  // namespace ctxfuzz::programs
