// Ctrl-C asks for an orderly end: loops stop, children are killed, and the summary is printed.
#pragma once

namespace ctxfuzz {

// Catches SIGINT, SIGTERM and SIGHUP.
void CatchInterrupts();

// Whether one has arrived. Whatever runs for long polls this.
bool Interrupted();

}  // namespace ctxfuzz
