// Linking an image, through the cache.
//
// With LTO the link is where code is generated, so the configuration's own compiler drives it.
// Otherwise the bare-metal GCC does, whose linker starts faster than lld and is always there.
#include "base/hash.h"
#include "base/resources.h"
#include "toolchain/build.h"
#include "toolchain/cache.h"
#include "toolchain/libraries.h"
#include "toolchain/tool.h"

namespace ctxfuzz {
namespace {

Result<Words> LinkDriver(const Target& target, const Config& config, const Recipe& recipe,
                         const Libraries& libraries) {
  const Compiler& compiler = config.compiler;
  Words flags = recipe.flags;
  Append(flags, config.flags);
  if (!UsesLto(flags)) {
    Words command = libraries.gcc.command;
    Append(command, libraries.abi_flags);
    command.emplace_back("-fno-use-linker-plugin");
    for (const std::string& flag : config.flags) {
      if (flag.starts_with("-Wl,")) command.push_back(flag);
    }
    return command;
  }
  Words command = compiler.command;
  Append(command, TargetFlags(target, compiler));
  // Inline assembly often leaves its literals to the end of the section, which must be in reach.
  Append(command, {"-g", "-ffunction-sections"});
  if (recipe.same_enum_abi) command.emplace_back("-fshort-enums");
  Append(command, flags);
  KeepLastFloatAbi(command);
  if (compiler.is_clang()) {
    if (!compiler.lld) {
      return Fail("LTO with {} needs its linker: apt install lld-{}", compiler.name,
                  compiler.major);
    }
    Append(command, {"-fuse-ld=lld", "--ld-path=" + compiler.lld->string(), "-Wl,--threads=1",
                     "-Wl,-z,norelro", "-Qunused-arguments", "-fno-crash-diagnostics"});
  }
  if (compiler.for_linux) Append(command, {"-static", "-no-pie", "-Wl,--build-id=none"});
  return command;
}

}  // namespace

Result<Artifact> Link(const Target& target, const Config& config, const Recipe& recipe,
                      const std::vector<Path>& objects) {
  Words flags = recipe.flags;
  Append(flags, config.flags);
  ASSIGN_OR_RETURN(const Libraries libraries, FindLibraries(target, config.compiler, flags));
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  const Path script = recipe.linker_script.empty() ? resources / "guest/runtime/image.ld"
                                                   : Absolute(recipe.linker_script);
  ASSIGN_OR_RETURN(Words command, LinkDriver(target, config, recipe, libraries));
  Append(command, {"-nostdlib", "-T", script, "-Wl,--gc-sections", "-Wl,--entry=Reset_Handler",
                   "-Wl,-z,max-page-size=4096", "-Wl,-z,noexecstack"});
  for (const std::string& symbol : recipe.keep) command.push_back("-Wl,-u," + symbol);

  Words tail = recipe.link_flags;
  if (config.compiler.support_library) tail.push_back(*config.compiler.support_library);
  const bool nano = LastFlag(flags, {"--specs=nano", "-specs=nano"}).ends_with(".specs");
  Append(tail, {"-Wl,--start-group", libraries.libc_folder / (nano ? "libc_nano.a" : "libc.a"),
                libraries.libc_folder / "libm.a", libraries.libc_folder / "libnosys.a",
                libraries.libgcc_folder / "libgcc.a", "-Wl,--end-group"});

  std::string key;
  if (recipe.cache) {
    key =
        config.compiler.identity + libraries.gcc.identity + QuoteWords(command) + QuoteWords(tail);
    std::vector<Path> inputs = objects;
    inputs.push_back(script);
    for (const Path& input : inputs) {
      ASSIGN_OR_RETURN(const std::string content, ReadFile(input));
      key += HexHash(content);
    }
    key = HexHash(key) + ".elf";
    if (const std::optional<Artifact> cached = FindArtifact(key)) return *cached;
  }

  command.insert(command.end(), objects.begin(), objects.end());
  Append(command, tail);
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  ASSIGN_OR_RETURN(Artifact image, RunTool(command, {}, scratch, recipe.time_limit));
  if (image.built() && recipe.cache) RETURN_IF_ERROR(StoreArtifact(key, image));
  return image;
}

}  // namespace ctxfuzz
