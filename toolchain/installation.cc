#include "toolchain/installation.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "base/hash.h"
#include "base/process.h"

namespace ctxfuzz {
namespace {

// A script may depend on anything.
bool IsScript(const Path& path) {
  std::string start(2, '\0');
  std::ifstream(path).read(start.data(), 2);
  return start == "#!";
}

// The files that a line of a driver's verbose output names.
void CollectFiles(const std::string& line, std::set<Path>& files) {
  std::error_code error;
  const auto add = [&](const Path& path) {
    if (path.is_absolute() && std::filesystem::is_regular_file(path, error)) files.insert(path);
  };
  const Result<Words> split = SplitWords(line);
  for (const std::string& word : split.ok() ? *split : Split(line, ' ')) {
    add(word);
    // GCC names lto1 only once it has code to generate.
    if (word.ends_with("/lto-wrapper")) {
      add(Path(word.substr(word.find('/'))).replace_filename("lto1"));
    }
    // Without a folder of its own for binutils, GCC looks on PATH.
    if (word == "as") add(FindProgram(word).value_or(""));
  }
  // As in "Reading specs from PATH", where spaces are not quoted.
  if (Contains(line, "/")) add(line.substr(line.find('/')));
}

Installation ReadVerboseOutput(const std::string& output, const Path& scratch) {
  constexpr std::string_view kAbsent = "ignoring nonexistent directory \"";
  Installation installation;
  std::set<Path> files;
  std::string text;
  bool in_search_list = false;
  for (const std::string& line : SplitLines(output)) {
    // The dynamic loader's lines start with a process id and a tab.
    if (Contains(line, ":\t")) {
      if (Contains(line, "calling init: ")) CollectFiles(line, files);
      continue;
    }
    CollectFiles(line, files);
    for (const std::string& word : Split(line, ' ')) {
      if (!Contains(word, scratch.string())) text += word + ' ';
    }
    if (line.starts_with(kAbsent)) installation.include_folders.push_back(Split(line, '"')[1]);
    if (in_search_list && line.starts_with(' ')) {
      installation.include_folders.push_back(line.substr(1));
    } else {
      in_search_list = line.ends_with("search starts here:");
    }
  }
  for (const Path& file : files) {
    if (!IsWithin(file, scratch)) text += IsScript(file) ? ProcessIdentity() : FileIdentity(file);
  }
  installation.identity = HexHash(text);
  return installation;
}

Installation AskDriver(const Compiler& compiler, const Words& command) {
  const Result<TempDir> scratch = TempDir::Create();
  if (!scratch.ok() || compiler.is_compcert() || Contains(compiler.identity, ProcessIdentity())) {
    return {ProcessIdentity()};
  }
  // LD_DEBUG makes the dynamic loader name each shared library, such as libLLVM.
  const Result<ProcessResult> result = RunProcess(
      command,
      {.directory = scratch->path(),
       .environment = {"LC_ALL=C", "LD_DEBUG=libs", "TMPDIR=" + scratch->path().string()}});
  if (!result.ok() || !result->succeeded()) return {ProcessIdentity()};
  return ReadVerboseOutput(result->err + result->out, scratch->path());
}

const Installation& RememberedInstallation(const Compiler& compiler, const Words& command) {
  static std::mutex mutex;
  static std::map<Words, Installation> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(command)) known[command] = AskDriver(compiler, command);
  return known[command];
}

}  // namespace

const Installation& CompilerInstallation(const Compiler& compiler, Words command,
                                         const std::string& language) {
  Append(command, {"-v", "-c", "-x", language, "/dev/null", "-o", "empty.o"});
  return RememberedInstallation(compiler, command);
}

const Installation& LinkerInstallation(const Compiler& compiler, Words command) {
  Append(command, {"-v", "-nostdlib", "-Wl,--version"});
  return RememberedInstallation(compiler, command);
}

std::string FileIdentity(const Path& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{} {}.{};", path.string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

const std::string& ProcessIdentity() {
  static const std::string kIdentity =
      fmt::format("process {} {} {};", getpid(), time(nullptr), std::random_device()());
  return kIdentity;
}

}  // namespace ctxfuzz
