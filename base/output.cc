#include "base/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace ctxfuzz {
namespace {

// Otherwise the next file to be opened would get the number, and with it our output. Standard
// output is opened for reading, so that writes fail as they would have.
void FillClosedDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      open("/dev/null", descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

Error CannotWrite(const char* stream, int cause) {
  return Fail("cannot write to standard {}: {}", stream, std::strerror(cause));
}

}  // namespace

Result<int> WithCheckedOutput(const std::function<Result<int>()>& body) {
  FillClosedDescriptors();
  // The write then fails with a cause. Unlike SIG_IGN, a handler is not passed on to children.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int) {});
  try {
    Result<int> status = body();
    if (!status.ok()) return status;
    if (std::fflush(stdout) != 0) return CannotWrite("output", errno);
    if (std::ferror(stdout) != 0) return CannotWrite("output", EIO);
    return status;
  } catch (const std::system_error& error) {
    // This is how fmt::print reports a failed write.
    if (std::ferror(stdout) != 0) return CannotWrite("output", error.code().value());
    if (std::ferror(stderr) != 0) return CannotWrite("error", error.code().value());
    throw;
  }
}

}  // namespace ctxfuzz
