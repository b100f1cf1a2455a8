// From functions to a C program that checks them.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/compiler/generators/frames/writer.h"
#include "fuzz/compiler/run/program.h"

namespace ctxfuzz::programs::frames {

// One call of one function.
struct Test {
  size_t function = 0;
  uint32_t input = 0;
};

struct Suite {
  Dialect dialect;
  std::vector<Function> functions;
  std::vector<Test> tests;
  bool split = false;  // Callers and callees go in a second file.
};

struct Rendering {
  // main returns 0 if the test passes. With several tests, its argc is the index of one.
  std::vector<SourceFile> files;
  std::vector<DeviceCounts> counts;  // For each test.
  std::vector<Features> features;    // For each function.
  std::vector<size_t> first_lines;   // For each function, and then for what follows them.
};

// The functions are named f0, f1 and so on.
Rendering Render(const Suite& suite);

Features FeaturesOf(const Function& function, const Dialect& dialect);

}  // namespace ctxfuzz::programs::frames
