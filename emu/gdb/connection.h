// Carries bytes between GDB and a stub, until GDB leaves or Ctrl-C is pressed.
#pragma once

#include <cstdint>
#include <functional>

#include "base/result.h"
#include "emu/gdb/stub.h"

namespace ctxfuzz::gdb {

// Over standard input and output, for `target remote | COMMAND`.
Status ServeOnPipe(Stub& stub);

// For one connection to 127.0.0.1. A `port` of 0 takes any that is free. `on_listening` gets it.
Status ServeOnLoopback(Stub& stub, uint16_t port,
                       const std::function<void(uint16_t)>& on_listening);

}  // namespace ctxfuzz::gdb
