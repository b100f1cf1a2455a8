#include "emu/debug/call_graph.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace ctxfuzz {
namespace {

// The aligned words of data from `begin` to `end`.
std::vector<uint32_t> DataWords(const Image& image, uint32_t begin, uint32_t end, bool in_code) {
  std::vector<uint32_t> words;
  for (uint32_t at = (begin + 3) & ~3U; at + 4 <= end && !image.Bytes(at, 4).empty(); at += 4) {
    if (!in_code || image.IsData(at))
      std::memcpy(&words.emplace_back(), image.Bytes(at, 4).data(), sizeof(uint32_t));
  }
  return words;
}

// Its literals, and the values that it builds with MOVW and MOVT.
std::vector<uint32_t> ConstantsOf(const Image& image, const ThumbFunction& function) {
  std::vector<uint32_t> constants = DataWords(image, function.begin, function.end, true);
  std::array<uint32_t, 16> low_halves{};
  for (const ThumbInstruction& instruction : function.code) {
    if (!instruction.immediate || instruction.first < 0) continue;
    uint32_t& low = low_halves[instruction.first];
    if (instruction.kind == ThumbInstruction::Kind::kMove) low = *instruction.immediate;
    if (instruction.kind == ThumbInstruction::Kind::kMoveTop)
      constants.push_back(*instruction.immediate << 16 | low);
  }
  return constants;
}

}  // namespace

CallGraph::CallGraph(const Image& image, const std::vector<ThumbFunction>& functions) {
  std::map<uint32_t, uint32_t> variable_ends;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.defined && !symbol.is_function && symbol.size != 0 && symbol.address != 0)
      variable_ends[symbol.address] = symbol.address + symbol.size;
  }
  const auto add_pointers = [&](uint32_t from, const std::vector<uint32_t>& values) {
    for (const uint32_t value : values) {
      const std::optional<size_t> function = FunctionHolding(functions, value);
      if (function && value == functions[*function].begin + 1) edges_[from].insert(value - 1);
      const auto after = variable_ends.upper_bound(value);
      if (after != variable_ends.begin() && value < std::prev(after)->second)
        edges_[from].insert(std::prev(after)->first);
    }
  };
  for (const auto& [begin, end] : variable_ends)
    add_pointers(begin, DataWords(image, begin, end, false));
  for (const ThumbFunction& function : functions) {
    add_pointers(function.begin, ConstantsOf(image, function));
    for (const ThumbInstruction& instruction : function.code) {
      if (!instruction.target) continue;
      if (const std::optional<size_t> callee = FunctionHolding(functions, *instruction.target))
        edges_[function.begin].insert(functions[*callee].begin);
    }
  }
}

std::set<uint32_t> CallGraph::Reach(uint32_t address) const {
  std::set<uint32_t> reached = {address};
  for (std::vector<uint32_t> open = {address}; !open.empty();) {
    const auto edges = edges_.find(open.back());
    open.pop_back();
    if (edges == edges_.end()) continue;
    for (const uint32_t next : edges->second) {
      if (reached.insert(next).second) open.push_back(next);
    }
  }
  return reached;
}

}  // namespace ctxfuzz
