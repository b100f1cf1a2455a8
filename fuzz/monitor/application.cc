#include "fuzz/monitor/application.h"

#include "base/resources.h"
#include "emu/unicorn/open.h"
#include "fuzz/monitor/probe.h"
#include "fuzz/monitor/reference_kernel.h"
#include "oracle/monitor/vacuity.h"
#include "toolchain/build.h"

namespace ctxfuzz::monitor {
namespace {

constexpr uint64_t kBudget = 50'000'000;
constexpr uint32_t kIdleId = 31;

constexpr const char* kSources[] = {
    "ports/preemptive_v6m.S", "ports/preemptive_v7m.S", "kernel/arch.S",  "kernel/curtid.c",
    "kernel/sched.c",         "kernel/task.c",          "kernel/wait.c",  "kernel/sync.c",
    "harness/application.c",  "harness/defaults.S",     "runtime/start.S"};

Result<Artifact> BuildApplication(const Path& source, const Target& target, const Config& config) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  const Path guest = resources / "guest";
  const Words flags = {"-DKERNEL_PREEMPTIVE=1", "-fno-inline", "-fno-lto",
                       "-I" + (guest / "kernel").string(), "-I" + (guest / "runtime").string()};
  Recipe recipe = {.units = {{Absolute(source), flags}},
                   .keep = {"curtid", "TaskPool", "ReadyQueue", "readyMask"}};
  for (const char* name : kSources) recipe.units.push_back({guest / name, flags});
  return Build(target, config, recipe);
}

class Watcher : public Observer {
 public:
  Watcher(const Image& image, Machine& machine, const ConcreteKernel& kernel, Probe& probe)
      : machine_(machine),
        kernel_(kernel),
        probe_(probe),
        start_(image.Find("main")->address),
        end_(image.Find("cf_application_ended")->address) {
    machine.Watch(start_, 1);
    machine.Watch(end_, 1);
  }

  void OnReach(uint32_t pc, uint16_t) override {
    if (pc == start_) probe_.Begin(false);
    probe_.OnReach(pc);
    if (pc != end_) return;
    ended_ = true;
    machine_.RequestStop();
  }
  void OnMaskWrite() override { probe_.OnMaskWrite(); }
  void OnSleep() override { probe_.OnIdle(); }
  void OnException(int exception, Origin origin) override {
    probe_.OnException(exception, origin);
    if (exception == kSysTick) probe_.OnTick();
  }
  void OnReturn(bool to_thread) override {
    const uint32_t id = *kernel_.curtid;
    probe_.OnReturn(to_thread, id < kIdleId ? static_cast<TaskId>(id) : kNoTask);
  }

  bool ended() const { return ended_; }

 private:
  Machine& machine_;
  const ConcreteKernel& kernel_;
  Probe& probe_;
  uint32_t start_;
  uint32_t end_;
  bool ended_ = false;
};

}  // namespace

Result<Report> CheckApplication(const Setup& setup, const Path& source, const Target& target,
                                const Config& config) {
  if (!target.thumb_only() || !target.runs_on_unicorn()) {
    return Fail("a program needs SysTick for its tick. Give a Cortex-M target up to cortex-m33");
  }
  const Item build = BuildItem(target.name, config.label);
  Report report;
  report.ledger.Require(build);
  ASSIGN_OR_RETURN(const Artifact artifact, BuildApplication(source, target, config));
  if (!artifact.built()) {
    report.ledger.Skip(build, artifact.Reason());
    return report;
  }
  ASSIGN_OR_RETURN(const Image image, Image::Load(artifact.path));
  ASSIGN_OR_RETURN(const auto machine, OpenMachine(target, image, {.count_systick = true}));
  const std::optional<ConcreteKernel> kernel = FindConcreteKernel(image, *machine);
  ASSIGN_OR_RETURN(const auto probe,
                   Probe::Open(setup, {&target, &image, machine.get(), true, kernel,
                                       [&](uint32_t pc) { machine->Watch(pc, 1); },
                                       [&] { machine->RequestStop(); }}));
  Watcher watcher(image, *machine, *kernel, *probe);
  const Stop stop = machine->Run(watcher, kBudget);

  report.stats = {.programs = 1, .counts = {{"instructions", machine->now()}}};
  report.ledger.Check(build);
  for (const Model& model : setup.models) {
    const Item item = {Topic::kMonitor, model.name};
    // There are several models only with `all`, which asks for just those that apply.
    if (setup.models.size() == 1) report.ledger.Require(item);
    report.ledger.Check(item);
  }
  if (probe->monitor().violation()) {
    Finding& finding = report.findings.emplace_back(probe->Explain().finding);
    finding.target = target.name;
    finding.scope = config.label;
    finding.compilers = {config.label};
  } else if (stop.is_fault()) {
    report.ledger.AddDoubt(
        fmt::format("the program failed at {}: {}", image.Where(stop.pc), Describe(stop)));
  } else if (!probe->monitor().broken().empty()) {
    report.notes = DescribeBroken(probe->monitor(), probe->wording());
    report.ledger.AddDoubt("no component is to blame, but an assumption does not hold");
  } else {
    RecordVacuity(setup.models, probe->monitor().marks(), report.ledger);
    // Firmware need not end, so this alone is no reason for doubt.
    if (!watcher.ended()) {
      report.ledger.AddGap(
          fmt::format("main had not returned after {}", Plural(machine->now(), "instruction")));
    }
  }
  return report;
}

}  // namespace ctxfuzz::monitor
