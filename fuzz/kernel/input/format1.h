// Sequences of format 1: 24 bytes a step, each field taken modulo the number of its choices. That
// decoding is frozen here, so that a new operation never changes what a stored sequence means.
#pragma once

#include <string_view>

#include "base/result.h"
#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

// Any bytes will do. Those past the last whole step, or past 96 steps, are ignored.
Sequence MigrateFormat1(std::string_view bytes);

// From a finding or a record, which has format 1 in hexadecimal and later ones as text.
Result<Sequence> ParseStoredSequence(std::string_view text);

}  // namespace ctxfuzz
