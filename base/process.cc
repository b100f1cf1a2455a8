#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/interrupt.h"

namespace ctxfuzz {
namespace {

// How soon Ctrl-C and the time limit are noticed.
constexpr int kPollMilliseconds = 50;

// A socket pair can be written to without SIGPIPE, but cannot be opened as /dev/stdout.
enum class PipeKind : uint8_t { kPipe, kSocketPair };

class Pipe {
 public:
  explicit Pipe(PipeKind kind = PipeKind::kPipe) {
    ok_ =
        (kind == PipeKind::kPipe ? pipe2(ends_, O_CLOEXEC)
                                 : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends_)) == 0;
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(ends_[0]);
    CloseWriter();
  }
  bool ok() const { return ok_; }
  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void CloseWriter() { close(std::exchange(ends_[1], -1)); }

 private:
  int ends_[2] = {-1, -1};
  bool ok_;
};

double SecondsOf(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double SecondsOf(__rusage_who who) {
  rusage usage{};
  getrusage(who, &usage);
  return SecondsOf(usage);
}

std::vector<char*> Pointers(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words EnvironmentWith(const Words& overrides) {
  Words result = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto replaces = [&](const std::string& other) { return other.starts_with(name); };
    if (std::ranges::none_of(overrides, replaces)) result.emplace_back(*entry);
  }
  return result;
}

// vfork, because fork would copy the page tables of every emulator, and posix_spawn cannot set
// limits. Returns -1 and sets errno on failure.
[[gnu::noinline]] pid_t Start(const char* program, char** arguments, char** environment,
                              const ProcessOptions& options, int in, int out, int err) {
  const rlimit memory{options.memory_limit, options.memory_limit};
  const rlimit no_core{0, 0};
  // Ends a grandchild that spins after we were killed outright.
  const auto cpu_seconds =
      static_cast<rlim_t>(options.time_limit.count() * 4) + 10 +
      (options.dialogue != nullptr ? static_cast<rlim_t>(options.dialogue->max_extra_time.count())
                                   : 0);
  const rlimit cpu{cpu_seconds, cpu_seconds};
  volatile int failure = 0;
  const pid_t child = vfork();
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, options.time_to_stop.count() > 0 ? SIGTERM : SIGKILL);
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_CPU, &cpu);
    if (memory.rlim_cur != 0) setrlimit(RLIMIT_AS, &memory);
    dup2(in >= 0 ? in : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
      execve(program, arguments, environment);
    }
    failure = errno;
    _exit(127);
  }
  if (failure == 0) return child;
  waitpid(child, nullptr, 0);
  errno = failure;
  return -1;
}

// Leaves the child to be reaped, so that its group's id stays ours.
bool HasEnded(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// A child that does not take it has ended, or will reach its time limit.
void SendToChild(int in, std::string_view text) {
  send(in, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

// Collects output until the child ends, or has to be ended.
ProcessResult Watch(pid_t child, int in, int out, int err, const ProcessOptions& options) {
  ProcessResult result;
  std::array<pollfd, 2> streams = {{{out, POLLIN, 0}, {err, POLLIN, 0}}};
  const std::array<std::string*, 2> texts = {&result.out, &result.err};
  const Stopwatch stopwatch;
  std::optional<Stopwatch> stopping;
  const Dialogue* dialogue = options.dialogue;
  Seconds extra_time{0};
  if (dialogue != nullptr) SendToChild(in, dialogue->opening);
  while (true) {
    const bool ended = HasEnded(child);
    const bool closed = streams[0].fd < 0 && streams[1].fd < 0;
    const int wait = closed ? 1 : kPollMilliseconds;
    if (poll(streams.data(), streams.size(), ended ? 0 : wait) == 0 && ended) return result;
    for (size_t i = 0; i < streams.size(); ++i) {
      if (std::exchange(streams[i].revents, 0) == 0) continue;
      char buffer[16384];
      const ssize_t size = read(streams[i].fd, buffer, sizeof buffer);
      if (size <= 0) {
        streams[i].fd = -1;
      } else if (i == 0 && dialogue != nullptr) {
        const std::string reply = dialogue->respond({buffer, static_cast<size_t>(size)});
        if (reply.empty()) continue;
        SendToChild(in, reply);
        extra_time = std::min(extra_time + dialogue->time_per_reply, dialogue->max_extra_time);
      } else {
        texts[i]->append(buffer, std::min<size_t>(size, options.output_limit - texts[i]->size()));
      }
    }
    if (!stopping && (Interrupted() || stopwatch.Elapsed() > options.time_limit + extra_time)) {
      result.end = Interrupted() ? ProcessResult::End::kInterrupted : ProcessResult::End::kTimedOut;
      stopping.emplace();
      kill(child, SIGTERM);
    }
    if (stopping && stopping->Elapsed() >= options.time_to_stop) return result;
  }
}

}  // namespace

Result<ProcessResult> RunProcess(const Words& arguments, const ProcessOptions& options) {
  CHECK(!arguments.empty());
  if (Interrupted()) return ProcessResult{.end = ProcessResult::End::kInterrupted};
  const std::optional<Path> program = FindProgram(arguments[0]);
  if (!program) return Fail("cannot run '{}': no such program", arguments[0]);
  // The children of a killed child become ours, so that their CPU time is counted.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Words environment = EnvironmentWith(options.environment);
  std::optional<Pipe> in;
  if (options.dialogue != nullptr) in.emplace(PipeKind::kSocketPair);
  Pipe out;
  Pipe err;
  const pid_t child =
      (!in || in->ok()) && out.ok() && err.ok()
          ? Start(program->c_str(), Pointers(arguments).data(), Pointers(environment).data(),
                  options, in ? in->reader() : -1, out.writer(), err.writer())
          : -1;
  if (child < 0) {
    const std::string where = options.directory.empty() ? "" : " in " + options.directory.string();
    return Fail("cannot run '{}'{}: {}", arguments[0], where, std::strerror(errno));
  }
  out.CloseWriter();
  err.CloseWriter();

  ProcessResult result = Watch(child, in ? in->writer() : -1, out.reader(), err.reader(), options);
  kill(-child, SIGKILL);
  int status = 0;
  rusage usage{};
  for (pid_t which = child; wait4(which, which == child ? &status : nullptr, 0, &usage) > 0;
       which = -child) {
    result.cpu_seconds += SecondsOf(usage);
  }
  if (result.end == ProcessResult::End::kExited) {
    if (WIFSIGNALED(status)) result.end = ProcessResult::End::kSignalled;
    result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }
  return result;
}

double CpuSeconds() { return SecondsOf(RUSAGE_SELF) + ChildCpuSeconds(); }

double ChildCpuSeconds() { return SecondsOf(RUSAGE_CHILDREN); }

}  // namespace ctxfuzz
