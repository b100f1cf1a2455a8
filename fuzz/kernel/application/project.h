// The folder of an application: its one C file, the board's start-up files, and a script that
// builds and runs them without ctxfuzz.
#pragma once

#include <string>

#include "fuzz/kernel/application/course.h"

namespace ctxfuzz {

inline constexpr char kApplicationSource[] = "application.c";
// Its exit status, as guest/application/checks.c has it.
inline constexpr int kApplicationShowsBug = 1;

// Refuses a folder with files in it, unless they are an earlier application.
Status CheckApplicationFolder(const Path& folder);

// Writes the folder, and builds its image.
Result<Artifact> WriteApplication(const KernelUnderTest& kernel, const Target& target,
                                  const Config& config, const Course& course,
                                  const std::string& signature, const Path& folder);

}  // namespace ctxfuzz
