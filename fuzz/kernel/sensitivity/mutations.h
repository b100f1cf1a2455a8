// The places where a small edit of an image stands for a mistake in its source.
//
// So nothing that the compiler adds is touched: no prologue, spill or call of a helper. Nor is an
// assertion, which is always noticed when it is turned round, and never when it is dropped. Nor is
// the call of an empty function.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/kernel/sensitivity/patches.h"

namespace ctxfuzz {

enum class MutationKind : uint8_t { kCondition, kBound, kStore, kCall, kCriticalSection };
inline constexpr std::string_view kMutationKindNames[] = {"condition", "bound", "store", "call",
                                                          "critical-section"};
inline std::string_view NameOf(MutationKind kind) {
  return kMutationKindNames[static_cast<int>(kind)];
}

struct Mutation {
  MutationKind kind;
  uint32_t function;               // Its address.
  std::vector<CodePatch> patches;  // By address.
};

// In the order of their addresses.
std::vector<Mutation> FindMutations(const Target& target, const Image& image);

// "bne becomes beq", "drops wake()".
std::string DescribeMutation(const Target& target, const Image& image, const Mutation& mutation);

Image Mutated(const Image& image, const std::vector<CodePatch>& patches);

}  // namespace ctxfuzz
