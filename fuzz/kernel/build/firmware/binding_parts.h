// A binding marks its optional parts with CF_HAS. A firmware need not build all of its kernel's
// files, or have a release with all of the API, so each part is used only if it can be.
#pragma once

#include <functional>
#include <span>

#include "fuzz/kernel/build/firmware/closure.h"
#include "oracle/ledger.h"
#include "toolchain/build.h"

namespace ctxfuzz {

// Fills in the symbols, if the unit compiles.
using SymbolProbe = std::function<Result<Artifact>(const Unit&, ObjectSymbols&)>;

// The flags for a binding with just these parts.
Words PartFlags(uint32_t parts);

// `binding` has been compiled with no parts, which gave `symbols`. Both get those parts that
// compile, and that need nothing that the firmware lacks. The others are listed as gaps.
Status AddBindingParts(const SymbolProbe& probe, std::span<const ObjectSymbols> firmware,
                       Unit& binding, ObjectSymbols& symbols, Ledger& ledger);

// The binding of FreeRTOS replaces the kernel's allocator, since the harness must own the stacks.
// If this file is heap_4.c, these flags give it other names, under which it is fuzzed as a pool.
Words HeapFlags(const ObjectSymbols& file);

}  // namespace ctxfuzz
