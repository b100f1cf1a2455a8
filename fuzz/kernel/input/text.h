// Format 2 of sequences: text that people read and write, and that findings and corpora store.
// It names operations by their rows' names, which never change. docs/reference/sequences.md has
// the grammar.
//
//   format 2
//   create task=1 priority=5
//   semaphore_take semaphore=0 timeout=forever
//     interrupt semaphore_give semaphore=0 after=22
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

// Errors start with `name` and the line. `lines`, if given, gets the line of each step.
Result<Sequence> ParseSequence(std::string_view text, std::string_view name,
                               std::vector<int>* lines = nullptr);

// `comments`, if given, has one for each step.
std::string FormatSequence(const Sequence& sequence, const Words& comments = {});

// "semaphore_take semaphore=0 timeout=3"
std::string FormatAction(const Action& action);

}  // namespace ctxfuzz
