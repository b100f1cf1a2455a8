// What the search for mutations needs to know about the code of one function.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "emu/debug/thumb_code.h"

namespace ctxfuzz {

// Instructions go by their places in the function's code.
class ControlFlow {
 public:
  // `assertion_handlers` are the addresses of the functions that a failed assertion calls. Both
  // must outlive it.
  ControlFlow(const ThumbFunction& function, const std::set<uint32_t>& assertion_handlers);

  const ThumbFunction& function() const { return function_; }
  size_t size() const { return function_.code.size(); }
  const ThumbInstruction& operator[](size_t place) const { return function_.code[place]; }

  // Without those that a jump through a table has.
  std::vector<size_t> Successors(size_t place) const;
  // Whether it can return, or jump to another function.
  bool Leaves(size_t place) const;
  // Whether from here on it can only call an assertion handler, trap, or loop for ever.
  bool FailsAssertion(size_t place) const;

  // Whether it is sure to return, having changed nothing but its own registers and stack frame.
  bool DoesNothing() const;

  // Whether a load or a store is of the function's own stack frame.
  bool UsesFrame(size_t place) const { return uses_frame_[place]; }
  // The value of the register that an instruction reads, if it reads one, which holds a constant.
  std::optional<uint32_t> ConstantRead(size_t place) const { return constant_read_[place]; }

 private:
  std::optional<size_t> PlaceOf(uint32_t address) const;
  void FindFrameAccesses();
  void FindConstants();

  const ThumbFunction& function_;
  const std::set<uint32_t>& assertion_handlers_;
  std::vector<bool> uses_frame_;
  std::vector<std::optional<uint32_t>> constant_read_;
};

}  // namespace ctxfuzz
