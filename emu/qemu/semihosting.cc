#include "emu/qemu/semihosting.h"

#include <algorithm>
#include <cstring>

namespace ctxfuzz {
namespace {

struct SemihostingRequest {
  uint32_t number;
  const char* name;
  bool console = false;
};

// All those of "Semihosting for AArch32 and AArch64", version 2.
constexpr SemihostingRequest kRequests[] = {
    {0x01, "SYS_OPEN", true},
    {0x02, "SYS_CLOSE", true},
    {0x03, "SYS_WRITEC", true},
    {0x04, "SYS_WRITE0", true},
    {0x05, "SYS_WRITE", true},
    {0x06, "SYS_READ", true},  // Of the list of features.
    {0x07, "SYS_READC"},
    {0x08, "SYS_ISERROR", true},
    {0x09, "SYS_ISTTY", true},
    {0x0a, "SYS_SEEK", true},
    {0x0c, "SYS_FLEN", true},
    {0x0d, "SYS_TMPNAM"},
    {0x0e, "SYS_REMOVE"},
    {0x0f, "SYS_RENAME"},
    {0x10, "SYS_CLOCK"},
    {0x11, "SYS_TIME"},
    {0x12, "SYS_SYSTEM"},
    {0x13, "SYS_ERRNO", true},
    {0x15, "SYS_GET_CMDLINE", true},
    {0x16, "SYS_HEAPINFO", true},
    {0x18, "SYS_EXIT", true},
    {0x20, "SYS_EXIT_EXTENDED", true},
    {0x30, "SYS_ELAPSED"},
    {0x31, "SYS_TICKFREQ"},
};

const SemihostingRequest* FindRequest(uint32_t number) {
  const auto* found = std::ranges::find(kRequests, number, &SemihostingRequest::number);
  return found != std::end(kRequests) ? found : nullptr;
}

}  // namespace

std::string SemihostingName(uint32_t request) {
  const SemihostingRequest* known = FindRequest(request);
  return known != nullptr ? known->name : fmt::format("{:#x}", request);
}

bool IsConsoleRequest(uint32_t request) {
  const SemihostingRequest* known = FindRequest(request);
  return known != nullptr && known->console;
}

bool IsSemihostingTrap(const Image& image, uint32_t address) {
  const bool thumb = image.IsThumb(address);
  const std::span<const uint8_t> bytes = image.Bytes(address, thumb ? 2 : 4);
  if (bytes.empty() || image.IsData(address)) return false;
  uint32_t code = 0;
  std::memcpy(&code, bytes.data(), bytes.size());
  // bkpt 0xab, svc 0xab and hlt 0x3c; or svc 0x123456 under any condition, and hlt 0xf000.
  return thumb ? code == 0xbeab || code == 0xdfab || code == 0xbabc
               : (code & 0x0fffffff) == 0x0f123456 || code == 0xe10f0070;
}

}  // namespace ctxfuzz
