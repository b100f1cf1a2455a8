#include "fuzz/kernel/application/application.h"

#include <nlohmann/json.hpp>

#include "emu/qemu/qemu.h"
#include "fuzz/kernel/application/project.h"
#include "fuzz/kernel/build/stored_kernel.h"

namespace ctxfuzz {
namespace {

// Only a backstop. A sweep resets the board some hundred times.
constexpr Seconds kTimeForOneRun{20};
constexpr Seconds kTimeForSweep{180};

// A failing run that an application can follow, or why there is none.
struct RecordedRun {
  Result<Course> course = Fail("the stored sources do not show it either");
  const Target* target = nullptr;
  Config config;
};

Result<Report> ReplayAndRecord(const StoredFinding& stored, const ReplayOptions& options,
                               RecordedRun& recorded) {
  return ReplaySequenceFor(stored, options, [&](const Replayed& replayed) {
    recorded = {RecordCourse(replayed), replayed.build.target, replayed.build.config};
    return Ok();
  });
}

struct QemuOpinion {
  std::optional<int> status;  // The application's.
  Words lines;                // The first says what came of it.
};

std::string ConclusionOf(const QemuRun& run) {
  if (!run.ended) return "the application did not end in time";
  if (!run.status) return "the core locked up, or the application made a request that is refused";
  if (*run.status == kApplicationShowsBug) return "the application shows it";
  if (*run.status == 0) return "the application passes";
  return "the application fails in another way";
}

Result<QemuOpinion> AskQemu(const KernelUnderTest& kernel, const RecordedRun& recorded,
                            const std::string& signature, const Path& folder) {
  if (!recorded.course.ok())
    return QemuOpinion{.lines = {"no application was written: " + recorded.course.error().message}};
  ASSIGN_OR_RETURN(const Artifact image, WriteApplication(kernel, *recorded.target, recorded.config,
                                                          *recorded.course, signature, folder));
  const std::string where =
      (folder / kApplicationSource).string() + ", with " + recorded.config.label;
  if (!image.built())
    return QemuOpinion{.lines = {"the application does not build: " + image.Reason(), where}};
  ASSIGN_OR_RETURN(const QemuRun run,
                   RunOnQemu(*recorded.target, image.path,
                             recorded.course->delay ? kTimeForSweep : kTimeForOneRun));
  QemuOpinion opinion = {run.status, {ConclusionOf(run), where}};
  for (const std::string& line : SplitLines(run.output)) opinion.lines.push_back("> " + line);
  return opinion;
}

}  // namespace

Result<Report> ReplayAsApplication(const StoredFinding& stored, const ReplayOptions& options,
                                   const Path& folder) {
  RETURN_IF_ERROR(CheckApplicationFolder(folder));
  RecordedRun recorded;
  ASSIGN_OR_RETURN(Report report, ReplayAndRecord(stored, options, recorded));
  // After a fix, only the stored sources still tell what the bug did.
  if (report.findings.empty() && !options.stored) {
    ReplayOptions as_stored = options;
    as_stored.stored = true;
    RETURN_IF_ERROR(ReplayAndRecord(stored, as_stored, recorded));
  }
  ASSIGN_OR_RETURN(const LoadedKernel loaded,
                   LoadKernel(stored.folder, JsonMember(*stored.replay, "subject"), options));
  ASSIGN_OR_RETURN(QemuOpinion opinion,
                   AskQemu(loaded.kernel, recorded, stored.finding.signature, folder));
  if (report.findings.empty()) {
    if (opinion.status.value_or(0) != 0)
      report.ledger.AddDoubt("the replay passes, but the application fails on QEMU");
    if (!opinion.status) report.ledger.AddGap("QEMU did not check the fix: " + opinion.lines[0]);
    for (const std::string& line : opinion.lines) report.notes.push_back("qemu: " + line);
    return report;
  }
  Finding& finding = report.findings[0];
  finding.extra["qemu"] = opinion.status == kApplicationShowsBug ? "confirmed" : "not confirmed";
  opinion.lines[0].insert(0, finding.extra["qemu"] + ": ");
  finding.details.push_back({"qemu", opinion.lines});
  return report;
}

}  // namespace ctxfuzz
