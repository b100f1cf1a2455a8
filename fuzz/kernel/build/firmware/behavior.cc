#include "fuzz/kernel/build/firmware/behavior.h"

#include <algorithm>
#include <cstring>
#include <regex>

#include "base/text.h"
#include "emu/debug/disassemble.h"

namespace ctxfuzz {
namespace {

using Offsets = std::set<uint32_t>;

// One instruction.
struct FlowNode {
  Offsets next;
  Behavior effect;  // `returns` means that this instruction is a return.
  bool calls = false;
  bool stores = false;
  int shared_accesses = 0;    // Through a pointer, rather than to the stack or a literal.
  int private_addresses = 0;  // It loads the address of a private variable.
  bool device_address = false;
  std::string slot;              // The place on the stack that it loads or stores.
  bool sets_constant = false;    // It is a MOV of a number.
  bool points_to_stack = false;  // It takes the address of a local variable.
};

using FlowGraph = std::map<uint32_t, FlowNode>;

// Anything from flash upwards, but for the NVIC and SysTick, which are modelled.
bool IsDeviceAddress(uint32_t value) { return value >= 0x08000000 && value >> 12 != 0xe000e; }

uint32_t LastImmediate(const std::string& text) {
  return static_cast<uint32_t>(std::strtoll(text.c_str() + text.rfind('#') + 1, nullptr, 0));
}

class FlowReader {
 public:
  FlowReader(const Target& target, const Definition& function, const Surroundings& surroundings)
      : target_(target),
        function_(function),
        surroundings_(surroundings),
        image_(Image::FromCode(function.bytes, 1)) {}

  FlowGraph Read() {
    FlowGraph graph;
    size_t conditional = 0;  // How many more instructions an IT block covers.
    for (uint32_t at = 0; at < function_.bytes.size();) {
      const auto mapping = function_.is_data.upper_bound(at);
      if (mapping != function_.is_data.begin() && std::prev(mapping)->second) {
        at += 2;
        continue;
      }
      const auto [text, size] = Disassemble(target_, image_, at);
      const std::string mnemonic = text.substr(0, text.find_first_of(" .", 1));
      FlowNode& node = graph[at];
      if (ReadControl(at, mnemonic, text, node) || conditional != 0) node.next.insert(at + size);
      ReadData(at, mnemonic, text, node);
      conditional -= conditional != 0;
      if (mnemonic.starts_with("it")) conditional = mnemonic.size() - 1;
      at += size;
    }
    return graph;
  }

 private:
  // Returns whether the next instruction can follow.
  bool ReadControl(uint32_t at, const std::string& mnemonic, const std::string& text,
                   FlowNode& node) const {
    static const std::regex kBranch("b|b(eq|ne|hs|lo|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)|cbn?z");
    Behavior& effect = node.effect;
    const bool branch = std::regex_match(mnemonic, kBranch);
    if (const auto callee = function_.references.find(at);
        callee != function_.references.end() && (branch || mnemonic == "bl")) {
      node.calls = true;
      effect = surroundings_.callee(callee->second);
      // A branch to another function is a tail call.
      if (branch) return mnemonic != "b";
      return std::exchange(effect.returns, false);
    }
    if (branch) {
      node.next.insert(LastImmediate(text));
      return mnemonic != "b";
    }
    if (HasWord({"udf", "trap", "bkpt", ".inst"}, mnemonic)) {
      effect.halts = effect.may_fail = true;
      return false;
    }
    effect.halts = mnemonic == "cpsid" ||
                   (mnemonic == "msr" && (Contains(text, "pri") || Contains(text, "mask")));
    effect.sleeps = mnemonic == "wfi" || mnemonic == "wfe";
    effect.calls_out = mnemonic == "svc";
    effect.returns = mnemonic == "bx" || text.ends_with("pc}") || Contains(text, " pc, ") ||
                     mnemonic.starts_with("tb");
    node.calls = mnemonic == "bl" || mnemonic == "blx";
    const bool plain_return =
        text == "bx lr" || text.ends_with("pc}") || Contains(text, " pc, [sp]");
    if (node.calls || (effect.returns && !plain_return))
      effect.obstacle = "calls through a pointer";
    return !effect.returns;
  }

  void ReadData(uint32_t at, const std::string& mnemonic, const std::string& text, FlowNode& node) {
    node.stores = mnemonic.starts_with("str") || mnemonic.starts_with("vstr");
    static const std::regex kStackAddress("(add|sub|mov)\\S* r(?!7)\\d+, (r7|sp).*");
    node.points_to_stack = std::regex_match(text, kStackAddress);
    uint32_t place = at;  // Of a relocation.
    uint32_t constant = 0;
    if (Contains(text, "[pc")) {
      place = (at + 4) / 4 * 4 + (Contains(text, "#") ? LastImmediate(text) : 0);
      const std::span<const uint8_t> literal = image_.Bytes(place, sizeof constant);
      if (!literal.empty()) std::memcpy(&constant, literal.data(), sizeof constant);
    } else if (Contains(text, "[")) {
      // r7 is the frame pointer.
      node.shared_accesses = !Contains(text, "[sp") && !Contains(text, "[r7");
      if (node.shared_accesses == 0) node.slot = text.substr(text.find('['));
    } else if (mnemonic.starts_with("mov") && Contains(text, "#")) {
      constant = mnemonic == "movt" ? LastImmediate(text) << 16 | low_half_ : LastImmediate(text);
      node.sets_constant = true;
      low_half_ = constant & 0xffff;
    }
    const auto reference = function_.references.find(place);
    node.device_address = reference == function_.references.end() && IsDeviceAddress(constant);
    if (reference == function_.references.end() || node.calls || mnemonic == "movt") return;
    const Sharing sharing = surroundings_.sharing(reference->second);
    node.private_addresses = sharing == Sharing::kPrivate;
    if (sharing == Sharing::kSetUpElsewhere) {
      node.effect.obstacle =
          fmt::format("uses {}, which the application sets up", reference->second);
    }
  }

  const Target& target_;
  const Definition& function_;
  const Surroundings& surroundings_;
  Image image_;
  uint32_t low_half_ = 0;  // Of the last MOVW.
};

// A call that the compiler knows not to return is followed by no instruction.
Offsets Reachable(const FlowGraph& graph, const Offsets& from) {
  Offsets seen;
  for (std::vector<uint32_t> open(from.begin(), from.end()); !open.empty();) {
    const auto node = graph.find(open.back());
    open.pop_back();
    if (node == graph.end() || !seen.insert(node->first).second) continue;
    open.insert(open.end(), node->second.next.begin(), node->second.next.end());
  }
  return seen;
}

FlowGraph Reversed(const FlowGraph& graph) {
  FlowGraph reversed;
  for (const auto& [at, node] : graph) {
    reversed.try_emplace(at);
    for (const uint32_t next : node.next) reversed[next].next.insert(at);
  }
  return reversed;
}

// Whether the branch at `at` tests only variables that nothing in the program can change.
bool TestsAConstant(const FlowGraph& graph, const FlowGraph& reversed, uint32_t at) {
  std::set<std::string> slots;
  int accesses = 0;
  int addresses = 0;
  for (auto it = graph.find(at);; --it) {
    const FlowNode& node = it->second;
    if (node.calls || node.stores) return false;
    if (!node.slot.empty()) slots.insert(node.slot);
    accesses += node.shared_accesses;
    addresses += node.private_addresses;
    if (it == graph.begin() || reversed.at(it->first).next != Offsets{std::prev(it)->first}) break;
  }
  int all_addresses = 0;
  int initialisers = 0;
  bool after_constant = false;
  for (const auto& [offset, node] : graph) {
    const bool sets_slot = node.stores && slots.contains(node.slot);
    if ((sets_slot && !after_constant) || (node.points_to_stack && !slots.empty())) return false;
    initialisers += sets_slot;
    all_addresses += node.private_addresses;
    after_constant = node.sets_constant;
  }
  return accesses == addresses && (addresses == 0 || addresses == all_addresses) &&
         initialisers == std::ssize(slots) && initialisers + addresses != 0;
}

// Many assertion handlers loop on a volatile variable that only a debugger sets. Such a loop has no
// way out.
FlowGraph WithoutDebuggerExits(FlowGraph graph) {
  const FlowGraph reversed = Reversed(graph);
  for (auto& [at, node] : graph) {
    if (node.next.size() != 2) continue;
    Offsets looping;
    for (const uint32_t next : node.next) {
      if (Reachable(graph, {next}).contains(at)) looping.insert(next);
    }
    if (looping.size() == 1 && TestsAConstant(graph, reversed, at)) node.next = looping;
  }
  return graph;
}

// A loop that has a way out. `body` are its instructions.
void ExamineLoop(const FlowGraph& graph, const Offsets& body, Behavior& behavior) {
  int outside = 0;
  bool stores = false;
  bool calls = false;
  for (const uint32_t at : body) {
    const FlowNode& node = graph.at(at);
    outside += node.shared_accesses - node.private_addresses;
    stores |= node.stores;
    calls |= node.calls;
  }
  if (calls || outside > 0) {
    behavior.obstacle = "has a loop that may wait for the board";
  } else if (!stores) {
    // Nothing in it changes, so once it is entered it never ends.
    behavior.may_fail = true;
  }
}

}  // namespace

Behavior ExamineFunction(const Target& target, const Definition& function,
                         const Surroundings& surroundings) {
  const FlowGraph graph = WithoutDebuggerExits(FlowReader(target, function, surroundings).Read());
  const FlowGraph reversed = Reversed(graph);
  const Offsets live = Reachable(graph, {0});
  Offsets exits;
  std::ranges::copy_if(live, std::inserter(exits, exits.end()),
                       [&](uint32_t at) { return graph.at(at).effect.returns; });
  const Offsets returning = Reachable(reversed, exits);

  Behavior behavior = {.returns = !exits.empty()};
  bool device_address = false;
  int shared_accesses = 0;
  for (const uint32_t at : live) {
    const FlowNode& node = graph.at(at);
    behavior.may_fail |= node.effect.may_fail || !returning.contains(at);
    behavior.halts |= node.effect.halts;
    behavior.sleeps |= node.effect.sleeps;
    if (behavior.returns && !returning.contains(at)) continue;
    behavior.calls_out |= node.effect.calls_out;
    if (!node.effect.obstacle.empty()) behavior.obstacle = node.effect.obstacle;
    device_address |= node.device_address;
    shared_accesses += node.shared_accesses;
    if (!behavior.returns || node.next.empty() || *node.next.begin() > at) continue;
    Offsets body;
    std::ranges::set_intersection(Reachable(graph, node.next), Reachable(reversed, {at}),
                                  std::inserter(body, body.end()));
    if (!body.empty()) ExamineLoop(graph, body, behavior);
  }
  if (device_address && shared_accesses != 0) behavior.obstacle = "touches the board's devices";
  return behavior;
}

}  // namespace ctxfuzz
