#include "fuzz/kernel/triage/describe.h"

#include <nlohmann/json.hpp>

#include "emu/debug/disassemble.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/run/register_values.h"
#include "fuzz/kernel/triage/excerpt.h"
#include "fuzz/kernel/triage/lanes.h"
#include "fuzz/kernel/triage/signature.h"
#include "fuzz/kernel/triage/story.h"
#include "fuzz/kernel/triage/straight_line.h"
#include "fuzz/kernel/triage/tracer.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

using Kind = TimelineEvent::Kind;

// Instructions that are kept for --trace to choose from.
constexpr size_t kLongestTrace = 100'000;
constexpr size_t kEventsKept = 200;
constexpr size_t kLanesShown = 60;
constexpr int kSourceContext = 5;

// What is left of these after shrinking is part of the fault.
std::string Conditions(const Step& step, const Call& call) {
  std::string text;
  if (step.values == Values::kLiteral && step.mask != 0)
    text += fmt::format(", holding {:#x}", step.value);
  for (const HeldValue& held : step.held)
    text += held ? fmt::format(", {} = {:#x}", held.name(), held.value) : "";
  if (step.values == Values::kEdge && step.mask != 0) text += ", holding edge values";
  if (step.values == Values::kRandom && step.mask != 0) text += ", holding random values";
  if (step.padded && MayBePadded(call.code)) text += ", with sp at 4 modulo 8";
  if (step.depth != 0) text += ", deeper in its stack";
  if (call.code == Opcode::kCreate && step.integer_only) text += ", integer only";
  return text;
}

// With who took each step, and what was wrong.
std::string SequenceFile(const Sequence& sequence, const std::vector<TimelineEvent>& timeline,
                         const Failure& failure) {
  Words comments(sequence.steps.size());
  for (const TimelineEvent& event : timeline) {
    if (event.kind != Kind::kCall || !event.place || !comments[event.place->step].empty()) continue;
    comments[event.place->step] = fmt::format("task {}", Index(event.task));
  }
  return fmt::format("# {}\n{}", ReplaceAll(failure.title, "\n", " "),
                     FormatSequence(sequence, comments));
}

Json SourceAround(const std::optional<SourceLine>& line) {
  const Result<std::string> text = line ? ReadFile(line->file) : Error{};
  if (!text.ok()) return nullptr;
  const Words lines = SplitLines(StripBom(*text));
  const int first = std::max(1, line->line - kSourceContext);
  Json json = {
      {"file", Path(line->file).filename().string()}, {"line", line->line}, {"first_line", first}};
  for (int i = first; i <= std::min<int>(line->line + kSourceContext, std::ssize(lines)); ++i) {
    json["lines"].push_back(lines[i - 1]);
  }
  return json;
}

Json TimelineJson(const std::vector<TimelineEvent>& timeline, const Failure& failure, int cores) {
  static constexpr const char* kKinds[] = {"call", "return", "interrupt", "idle", "swap"};
  Json json = {{"format", 1}, {"events", Json::array()}, {"registers", Json::array()}};
  for (size_t i = timeline.size() - std::min(timeline.size(), kEventsKept); i < timeline.size();
       ++i) {
    const TimelineEvent& event = timeline[i];
    json["events"].push_back({{"step", event.step},
                              {"task", event.task == kNoTask ? -1 : Index(event.task)},
                              {"kind", kKinds[static_cast<int>(event.kind)]},
                              {"text", event.text}});
    if (cores > 1) json["events"].back()["core"] = Index(event.core);
  }
  for (const RegisterChange& change : failure.changes) {
    json["registers"].push_back({{"name", RegisterName(change.index)},
                                 {"expected", fmt::format("{:#010x}", change.expected)},
                                 {"actual", fmt::format("{:#010x}", change.actual)},
                                 {"note", change.origin}});
  }
  return json;
}

}  // namespace

Words DescribeSteps(const std::vector<TimelineEvent>& timeline, size_t most) {
  struct Row {
    std::string left;
    std::string right;
  };
  std::vector<Row> rows;
  TaskId running{0};
  for (const TimelineEvent& event : timeline) {
    if (event.kind == Kind::kCall) {
      rows.push_back({fmt::format("{:>2}  task {:<2} {}{}", event.step, Index(event.task),
                                  event.text, Conditions(event.asked, event.call))});
    } else if (event.kind == Kind::kInterrupt) {
      rows.push_back({fmt::format("{:12}{}", "", event.text)});
    } else if (!rows.empty()) {
      Words parts;
      if (event.kind == Kind::kIdle) parts.emplace_back("idle");
      if (event.kind != Kind::kIdle && event.task != running) {
        parts.push_back(fmt::format("task {}", Index(event.task)));
      }
      if (event.kind != Kind::kIdle && !event.text.empty()) parts.push_back(event.text);
      if (!parts.empty()) rows.back().right += "  ->  " + Join(parts, ", ");
      running = event.task;
    }
  }
  Words lines;
  const size_t first = rows.size() > most ? rows.size() - most : 0;
  if (first != 0) lines.push_back(fmt::format("... {} before these", first));
  size_t width = 0;
  for (size_t i = first; i < rows.size(); ++i) {
    if (!rows[i].right.empty()) width = std::max(width, rows[i].left.size());
  }
  for (size_t i = first; i < rows.size(); ++i) {
    lines.push_back(
        fmt::format("{:<{}}{}", rows[i].left, rows[i].right.empty() ? 0 : width, rows[i].right));
  }
  return lines;
}

Result<Description> DescribeFailure(const KernelUnderTest& kernel, const KernelBuild& interpreted,
                                    const FailingRun& failing_run, bool straight_line,
                                    bool with_trace) {
  Description description;
  std::optional<StraightLine> compiled;
  if (straight_line) {
    ASSIGN_OR_RETURN(compiled, CompileStraightLine(kernel, interpreted, {failing_run.sequence}));
    description.files["straight_line.c"] = compiled->source;
  }
  const KernelBuild& build = compiled ? compiled->build : interpreted;
  const Image& image = *build.image;
  std::vector<TimelineEvent> timeline;
  Trace trace(with_trace ? kLongestTrace : kInstructionsSearched);
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   build.Open({.careful = true, .timeline = &timeline, .trace = &trace}));
  const std::optional<Failure> traced =
      compiled ? runner->RunScripts(failing_run.sequence, compiled->scripts[0])
               : runner->Run(failing_run.sequence);
  // Stepping places a fault more exactly than running by blocks does.
  Failure failure = traced && traced->SameAs(failing_run.failure) ? *traced : failing_run.failure;
  trace.Note(runner->machine(), failure.title);
  const int cores = runner->guest().cores();
  if (cores > 1) {
    NameApiCalls(*build.target, image, {}, timeline);
  } else if (!build.traits.reference) {
    ASSIGN_OR_RETURN(const std::unique_ptr<Tracer> tracer, Tracer::Open(build));
    std::span<const TracedInstruction> instructions;
    if (!compiled && tracer->Run(failing_run.sequence)) instructions = tracer->instructions();
    NameApiCalls(*build.target, image, instructions, timeline);
  }

  Finding& finding = description.finding;
  finding = {.kind = failure.kind,
             .title = failure.title,
             .target = std::string(build.target->name),
             .explanation = failure.explanation,
             .caveat = failure.caveat,
             .address = failure.address};
  for (const RegisterChange& change : failure.changes)
    finding.registers.push_back(RegisterName(change.index));
  const auto lacks_fp_context = [](const TimelineEvent& event) {
    return event.call.code == Opcode::kCreate && event.asked.integer_only;
  };
  if (finding.caveat.empty() && !build.traits.reference && runner->guest().use_fpu != 0 &&
      std::ranges::any_of(timeline, lacks_fp_context)) {
    finding.caveat =
        "it takes a task that never asks for an FP context. The compiler or the C library may use "
        "FP "
        "registers in the kernel's code, which such a task loses. Give every task one, or compile "
        "the "
        "kernel with -mgeneral-regs-only";
  }
  if (Words steps =
          cores > 1 ? DescribeLanes(timeline, cores, kLanesShown) : DescribeSteps(timeline);
      !steps.empty()) {
    if (straight_line) steps.emplace_back("    compiled to direct calls: see straight_line.c");
    finding.details.push_back({"steps", steps});
  }
  std::ranges::copy(failure.details, std::back_inserter(finding.details));
  if (failure.kind == FindingKind::kSchedule && traced && traced->SameAs(failure))
    AddStory(*runner, timeline, failure, finding);
  finding.extra = failure.extra;
  if (cores > 1) finding.numbers["cores"] = cores;
  if (!kernel.own.units.empty() && !kernel.own.units[0].macros.empty()) {
    finding.extra["macros"] = QuoteWords(MacroTexts(kernel.own.units[0].macros));
    finding.details.push_back({"macros", {finding.extra["macros"]}});
  }
  description.files.insert(failure.files.begin(), failure.files.end());
  description.files["sequence.txt"] = SequenceFile(failing_run.sequence, timeline, failure);
  failure.pc = BlamedInstruction(image, trace, failure);
  // Each neighbour of a compiled sequence would cost a compile, so it gets no diagnosis.
  Diagnosis diagnosis;
  if (!compiled) {
    ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
    ASSIGN_OR_RETURN(diagnosis, Diagnose(triage, failing_run));
  }
  finding.signature = SignatureOf(kernel.name, image, failing_run.failure, diagnosis);
  finding.extra[kSymptomField] = SymptomSignatureOf(kernel.name, failing_run.failure);
  if (compiled && failure.pc && !InHarness(image, *failure.pc)) {
    diagnosis.causes = {image.FramesAt(*failure.pc).back()};
    diagnosis.confidence = "low: this is only where the check fired";
  }
  std::ranges::transform(diagnosis.causes, std::back_inserter(finding.causes), CauseOf);
  finding.confidence = diagnosis.confidence;
  if (!diagnosis.variable.empty()) finding.extra["variable"] = diagnosis.variable;
  std::ranges::copy(diagnosis.details, std::back_inserter(finding.details));
  if (failure.pc) {
    finding.source = image.Where(*failure.pc);
    finding.details.push_back({failure.registers != 0 ? "switch" : "at",
                               {DescribeInstruction(*build.target, image, *failure.pc)}});
  }
  if (build.traits.reference && !failure.layer.empty()) {
    finding.extra["layer"] = failure.layer;
    if (failure.registers == 0) finding.details.push_back({"layer", {failure.layer}});
  }
  const Words instructions = trace.Format(*build.target, image);
  if (with_trace) {
    const Cause cause = finding.causes.empty() ? Cause() : finding.causes[0];
    finding.details.push_back(
        {"trace", ExcerptOfTrace(instructions, fmt::format("{}:{}", cause.file, cause.line))});
  }

  Json json = TimelineJson(timeline, failure, cores);
  json["disassembly"] = Words(
      instructions.end() - std::min<ptrdiff_t>(std::ssize(instructions), 30), instructions.end());
  if (failure.pc) json["source"] = SourceAround(image.LineAt(*failure.pc));
  // Each of the first causes with its source: {file, line, function, first_line, lines}.
  diagnosis.causes.resize(std::min(diagnosis.causes.size(), kCausesShown));
  for (const SourceFrame& cause : diagnosis.causes) {
    Json source = SourceAround(cause.line);
    if (source.is_null()) continue;
    source["function"] = cause.function;
    json["causes"].push_back(source);
  }
  description.files["timeline.json"] = FormatJson(json);
  return description;
}

}  // namespace ctxfuzz
