#include "fuzz/kernel/build/firmware/unlinked_files.h"

#include <algorithm>

namespace ctxfuzz {

std::vector<Unit> FindUnlinkedFiles(const std::vector<FirmwareFile>& files,
                                    const std::vector<ObjectSymbols>& objects,
                                    const Closure& closure, const Recipe& recipe) {
  const auto folder_of = [&](size_t i) { return files[i].unit.source.parent_path(); };
  std::set<Path> application;
  for (size_t i = 0; i < files.size(); ++i) {
    if (StartsFirmware(objects[i])) application.insert(folder_of(i));
  }
  std::set<Path> folders;
  std::set<Path> trees;
  for (const size_t i : closure.members) {
    const Path folder = folder_of(i);
    if (!application.contains(folder)) folders.insert(folder);
    if (std::ranges::none_of(application, [&](const Path& own) { return IsWithin(own, folder); }))
      trees.insert(folder);
  }
  std::vector<Unit> unlinked;
  for (size_t i = 0; i < files.size(); ++i) {
    const Path& source = files[i].unit.source;
    const bool near =
        folders.contains(folder_of(i)) ||
        std::ranges::any_of(trees, [&](const Path& tree) { return IsWithin(source, tree); });
    if (near && files[i].problem.empty() &&
        std::ranges::count(recipe.units, source, &Unit::source) == 0) {
      unlinked.push_back(files[i].unit);
    }
  }
  return unlinked;
}

}  // namespace ctxfuzz
