// A corpus is a folder of files that are named by their content. Each job works on a copy, so that
// jobs cannot trip each other, and a job that dies leaves nothing half written.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "base/files.h"

namespace ctxfuzz {

using CorpusEntries = std::set<std::string>;

// Relative paths, of any depth. None if the folder is missing.
CorpusEntries ListCorpus(const Path& folder);

// Copies the entries of `from` that `to` lacks, but for those in `except`.
Status AddToCorpus(const Path& from, const Path& to, const CorpusEntries& except = {});

// Removes from `folder` those of `entries` that `kept` lacks.
void DropFromCorpus(const Path& folder, const CorpusEntries& entries, const CorpusEntries& kept);

// The space that a file, or a folder and all below it, takes on the disk.
uint64_t DiskBytes(const Path& path);

// Removes the larger half of the entries.
void HalveCorpus(const Path& folder);

}  // namespace ctxfuzz
