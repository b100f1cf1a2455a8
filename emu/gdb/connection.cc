#include "emu/gdb/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/interrupt.h"

namespace ctxfuzz::gdb {
namespace {

// How soon Ctrl-C is noticed at the latest.
constexpr int kPollMilliseconds = 200;

class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }
  bool Enable(int level, int option) const {
    const int on = 1;
    return setsockopt(descriptor_, level, option, &on, sizeof on) == 0;
  }

 private:
  int descriptor_;
};

// False after Ctrl-C.
bool AwaitInput(int descriptor) {
  pollfd wanted = {.fd = descriptor, .events = POLLIN};
  while (!Interrupted()) {
    if (poll(&wanted, 1, kPollMilliseconds) > 0) return true;
  }
  return false;
}

// It is no error if GDB has just gone.
Status ConnectionEnded() {
  if (errno == EPIPE || errno == ECONNRESET) return Ok();
  return Fail("the connection to GDB failed: {}", std::strerror(errno));
}

Status Serve(Stub& stub, int input, int output) {
  std::array<char, kMaxPacket> buffer{};
  while (!stub.finished() && AwaitInput(input)) {
    const ssize_t count = read(input, buffer.data(), buffer.size());
    if (count <= 0) return count == 0 ? Ok() : ConnectionEnded();
    const std::string reply = stub.Receive({buffer.data(), static_cast<size_t>(count)});
    for (std::string_view rest = reply; !rest.empty();) {
      const ssize_t written = write(output, rest.data(), rest.size());
      if (written < 0) return ConnectionEnded();
      rest.remove_prefix(written);
    }
  }
  // GDB reports an error if it cannot acknowledge the last answer.
  pollfd last = {.fd = input, .events = POLLIN};
  if (stub.finished()) poll(&last, 1, kPollMilliseconds);
  return Ok();
}

}  // namespace

Status ServeOnPipe(Stub& stub) { return Serve(stub, STDIN_FILENO, STDOUT_FILENO); }

Status ServeOnLoopback(Stub& stub, uint16_t port,
                       const std::function<void(uint16_t)>& on_listening) {
  const Socket listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (listener.descriptor() < 0 || !listener.Enable(SOL_SOCKET, SO_REUSEADDR) ||
      bind(listener.descriptor(), generic, size) != 0 || listen(listener.descriptor(), 1) != 0 ||
      getsockname(listener.descriptor(), generic, &size) != 0) {
    return Fail("cannot listen on 127.0.0.1:{}: {}", port, std::strerror(errno));
  }
  on_listening(ntohs(address.sin_port));
  if (!AwaitInput(listener.descriptor())) return Ok();
  const Socket peer(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  if (peer.descriptor() < 0 || !peer.Enable(IPPROTO_TCP, TCP_NODELAY)) return ConnectionEnded();
  return Serve(stub, peer.descriptor(), peer.descriptor());
}

}  // namespace ctxfuzz::gdb
