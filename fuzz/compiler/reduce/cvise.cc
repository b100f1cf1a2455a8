#include "fuzz/compiler/reduce/cvise.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <mutex>
#include <thread>

#include "base/interrupt.h"
#include "base/process.h"
#include "base/resources.h"

namespace ctxfuzz::programs {
namespace {

size_t SizeOf(const std::vector<SourceFile>& files) {
  size_t size = 0;
  for (const SourceFile& file : files) size += file.text.size();
  return size;
}

// The files of the same names in `folder`.
std::optional<std::vector<SourceFile>> ReadLike(std::vector<SourceFile> files, const Path& folder) {
  for (SourceFile& file : files) {
    Result<std::string> text = ReadFile(folder / file.name);
    if (!text.ok()) return std::nullopt;
    file.text = *std::move(text);
  }
  return files;
}

// Opening for reading too means that this neither blocks nor fails when the other end has gone.
void WriteToFifo(const Path& fifo, std::string_view text) {
  const int file = open(fifo.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  std::ignore = write(file, text.data(), text.size());
  close(file);
}

// Answers guest/programs/interesting.sh. An empty request ends one thread.
class Server {
 public:
  Server(const Path& fifo, const std::vector<SourceFile>& files, const InterestingTest& interesting)
      : requests_(fifo, std::ios::in | std::ios::out),
        names_(files),
        best_(files),
        interesting_(interesting) {}

  void Serve() {
    for (std::string folder = Next(); !folder.empty(); folder = Next()) {
      // C-Vise drops the candidates that another one has overtaken.
      const std::optional<std::vector<SourceFile>> candidate = ReadLike(names_, folder);
      const bool keep = candidate && interesting_(*candidate);
      WriteToFifo(Path(folder) / "answer", keep ? "0\n" : "1\n");
      const std::scoped_lock lock(best_mutex_);
      if (keep && SizeOf(*candidate) < SizeOf(best_)) best_ = *candidate;
    }
  }

  const std::vector<SourceFile>& best() const { return best_; }

 private:
  std::string Next() {
    const std::scoped_lock lock(requests_mutex_);
    std::string line;
    std::getline(requests_, line);
    return line;
  }

  std::mutex requests_mutex_;
  std::fstream requests_;
  const std::vector<SourceFile> names_;
  std::mutex best_mutex_;
  std::vector<SourceFile> best_;
  const InterestingTest& interesting_;
};

}  // namespace

Result<std::vector<SourceFile>> RunCvise(std::vector<SourceFile> files,
                                         const InterestingTest& interesting, Seconds time_limit,
                                         int jobs) {
  if (!FindProgram("cvise")) return Fail("C-Vise was not found. Install it: apt install cvise");
  ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  const Path work = folder.path() / "work";
  const Path script = folder.path() / "interesting.sh";
  const Path fifo = folder.path() / "requests";
  RETURN_IF_ERROR(WriteFile(script, *FindResource("guest/programs/interesting.sh")));
  if (chmod(script.c_str(), S_IRWXU) != 0 || mkfifo(fifo.c_str(), S_IRUSR | S_IWUSR) != 0) {
    return Fail("cannot prepare {}: {}", folder.path().string(), std::strerror(errno));
  }
  Words command = {"cvise",
                   "--n",
                   std::to_string(jobs),
                   "--tidy",
                   "--skip-key-off",
                   "--no-timing",
                   "--clang-delta-std",
                   "c++17",
                   script};
  for (const SourceFile& file : files) {
    RETURN_IF_ERROR(WriteFile(work / file.name, file.text));
    command.push_back(file.name);
  }

  Server server(fifo, files, interesting);
  std::vector<std::jthread> threads;
  threads.reserve(jobs);
  for (int i = 0; i < jobs; ++i) threads.emplace_back([&] { server.Serve(); });
  const Result<ProcessResult> result = RunProcess(
      command,
      {.directory = work,
       .environment = {"TMPDIR=" + folder.path().string(), "CTXFUZZ_REQUESTS=" + fifo.string()},
       .time_limit = time_limit});
  WriteToFifo(fifo, std::string(jobs, '\n'));
  threads.clear();
  if (!result.ok()) return result.error();
  if (SizeOf(server.best()) == SizeOf(files) && result->end == ProcessResult::End::kExited &&
      result->code != 0) {
    return Fail("C-Vise failed: {}{}", Trim(result->out), Trim(result->err));
  }
  // Its last step is to lay the text out, which makes it longer.
  const std::optional<std::vector<SourceFile>> last = ReadLike(files, work);
  return result->succeeded() && last && interesting(*last) ? *last : server.best();
}

}  // namespace ctxfuzz::programs
