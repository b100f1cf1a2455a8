#include "fuzz/kernel/build/firmware/stand_ins.h"

#include <algorithm>

#include "fuzz/kernel/build/firmware/behavior.h"

namespace ctxfuzz {
namespace {

// The C standard and the harness say that these do not return.
const Words kFatalFunctions = {
    "abort", "exit", "_exit", "_Exit", "__assert", "__assert_func", "cf_assertion_failed"};

// Compilers call these for arithmetic and copies.
bool IsCompilerHelper(const std::string& name) {
  return !LastFlag({name}, {"__aeabi_", "__gnu_"}).empty() ||
         HasWord({"memcpy", "memmove", "memset", "memcmp"}, name);
}

class Application {
 public:
  Application(const Firmware& firmware, const Closure& closure, Recipe& recipe, Ledger& ledger)
      : firmware_(firmware),
        closure_(closure),
        recipe_(recipe),
        ledger_(ledger),
        wanted_(closure.left_out) {}

  Result<Words> Supply() {
    // Supplying one name may add others.
    for (size_t i = 0; i < wanted_.size(); ++i) {
      SupplyName(std::string(wanted_[i]), i < closure_.left_out.size());
    }
    if (error_) return *error_;
    for (const auto& [file, names] : taken_) recipe_.units.push_back(PartOf(file, names));
    return undefined_;
  }

 private:
  const ObjectCode& Code(size_t file) {
    if (!code_.contains(file)) {
      const Result<ObjectCode> code = firmware_.read_code(file);
      if (!code.ok()) error_ = code.error();
      code_[file] = code.ok() ? *code : ObjectCode();
    }
    return code_[file];
  }

  bool InKernel(const std::string& name) const {
    return firmware_.binding.Defines(name) || std::ranges::any_of(closure_.members, [&](size_t i) {
             return firmware_.objects[i].Defines(name);
           });
  }

  // The file outside the kernel that defines `name`.
  std::optional<size_t> Owner(const std::string& name) {
    for (const auto set : {&ObjectSymbols::strong, &ObjectSymbols::weak}) {
      for (size_t i = 0; i < firmware_.objects.size(); ++i) {
        if ((firmware_.objects[i].*set).contains(name) &&
            !std::ranges::binary_search(closure_.members, i) &&
            Code(i).definitions.contains(name)) {
          return i;
        }
      }
    }
    return std::nullopt;
  }

  // Where `name` is, as code in `file` sees it. Nowhere if it is not the application's.
  std::optional<size_t> Resolve(size_t file, const std::string& name) {
    if (Code(file).definitions.contains(name)) return file;
    return InKernel(name) || IsHarnessDefault(name) ? std::nullopt : Owner(name);
  }

  Sharing SharingOf(size_t user, const std::string& name) {
    const std::optional<size_t> file = Resolve(user, name);
    if (!file) {
      const bool there = name.empty() || InKernel(name) || IsHarnessDefault(name);
      return there ? Sharing::kShared : Sharing::kSetUpElsewhere;
    }
    const ObjectCode& code = Code(*file);
    const std::set<std::string> live = code.Reach({wanted_.begin(), wanted_.end()});
    int users = 0;
    bool left_out_user = false;
    for (const auto& [other, definition] : code.definitions) {
      if (std::ranges::none_of(definition.references,
                               [&](const auto& to) { return to.second == name; }))
        continue;
      ++users;
      left_out_user |= !live.contains(other);
    }
    const Definition& variable = code.definitions.at(name);
    for (size_t i = 0; i < firmware_.objects.size() && variable.global; ++i) {
      if (!firmware_.objects[i].needed.contains(name)) continue;
      ++users;
      left_out_user |= i != user && !std::ranges::binary_search(closure_.members, i);
    }
    if (variable.zeroed && left_out_user) return Sharing::kSetUpElsewhere;
    return users == 1 && !variable.is_function ? Sharing::kPrivate : Sharing::kShared;
  }

  Behavior BehaviorOf(size_t caller, const std::string& name) {
    const std::optional<size_t> file = Resolve(caller, name);
    if (!file) {
      const bool fatal =
          HasWord(kFatalFunctions, name) || (!InKernel(name) && IsNamedLikeAssertion(name));
      if (fatal) return {.may_fail = true, .halts = true};
      return {.returns = true, .calls_out = !IsCompilerHelper(name)};
    }
    // This is what a recursive call sees.
    const auto [known, fresh] = behaviors_.try_emplace({*file, name}, Behavior{.returns = true});
    if (!fresh) return known->second;
    const Surroundings surroundings = {
        [&](const std::string& callee) { return BehaviorOf(*file, callee); },
        [&](const std::string& variable) { return SharingOf(*file, variable); }};
    return known->second =
               ExamineFunction(*firmware_.target, Code(*file).definitions.at(name), surroundings);
  }

  // Why `name` cannot be linked from `file`. Empty if it can.
  std::string ObstacleTo(size_t file, const Behavior& behavior) {
    for (const std::string& constructor : Code(file).constructors) {
      if (!BehaviorOf(file, constructor).obstacle.empty()) {
        return "is in a file whose constructors need the application";
      }
    }
    return behavior.obstacle;
  }

  bool KernelCalls(const std::string& name) {
    const auto calls = [&](size_t i) {
      const ObjectSymbols& object = firmware_.objects[i];
      return (object.needed.contains(name) || object.optional.contains(name) ||
              object.weak.contains(name)) &&
             Code(i).called.contains(name);
    };
    return firmware_.binding.needed.contains(name) || std::ranges::any_of(closure_.members, calls);
  }

  void Take(size_t file, const std::string& name) {
    taken_[file].insert(name);
    for (const std::string& other : Linked(file)) {
      if (Code(file).definitions.contains(other) || InKernel(other) || IsHarnessDefault(other) ||
          HasWord(wanted_, other)) {
        continue;
      }
      wanted_.push_back(other);
    }
  }

  std::set<std::string> Linked(size_t file) {
    std::set<std::string> roots = Code(file).constructors;
    roots.insert(taken_[file].begin(), taken_[file].end());
    return Code(file).Reach(roots);
  }

  void StandIn(const std::string& name, std::string_view symbol, const std::string& sentence) {
    recipe_.link_flags.push_back(fmt::format("-Wl,--defsym={}={}", name, symbol));
    ledger_.AddGap(sentence);
  }

  void SupplyName(const std::string& name, bool for_kernel) {
    const std::optional<size_t> file = Owner(name);
    if (!file) {
      if (IsNamedLikeAssertion(name)) {
        StandIn(name, "cf_assertion_failed",
                fmt::format(
                    "no file defines {}. Going by its name, a call counts as a failed assertion",
                    name));
      } else if (for_kernel) {
        StandInWithZero(name, "is in no file", recipe_, ledger_);
      } else {
        undefined_.push_back(name);
      }
      return;
    }
    const Definition& definition = Code(*file).definitions.at(name);
    if (!definition.is_function) {
      ledger_.AddGap(fmt::format(
          "the application does not run, so its {} starts with its initial value", name));
      return Take(*file, name);
    }
    const Behavior behavior = BehaviorOf(*file, name);
    std::string obstacle = ObstacleTo(*file, behavior);
    if (!behavior.returns) {
      // Otherwise it is a task, or a hook that idles.
      if (behavior.halts || (!behavior.sleeps && (!for_kernel || KernelCalls(name)))) {
        return StandIn(
            name, "cf_assertion_failed",
            fmt::format(
                "{} never returns, so a call counts as a failed assertion, and it is not run",
                name));
      }
      if (obstacle.empty() && behavior.calls_out) obstacle = "calls the kernel or a library";
    } else if (obstacle.empty() && behavior.calls_out && !behavior.may_fail &&
               !definition.returns_value) {
      obstacle = "calls the kernel or a library, and has no result";
    }
    if (obstacle.empty()) return Take(*file, name);
    if (behavior.returns && behavior.may_fail) obstacle += ". It can also fail, which goes unseen";
    if (InKernel(name)) {
      ledger_.AddGap(fmt::format("the kernel's weak {} stands in for the application's, which {}",
                                 name, obstacle));
    } else if (behavior.returns) {
      StandInWithZero(name, obstacle, recipe_, ledger_);
    } else {
      StandIn(name, "cf_sleeps",
              fmt::format("a loop that sleeps stands in for {}, which {}", name, obstacle));
    }
  }

  // The file with all else renamed, so that it replaces nothing and the linker drops it.
  Unit PartOf(size_t file, const std::set<std::string>& names) {
    Unit unit = firmware_.files[file].unit;
    Append(unit.flags, {"-ffunction-sections", "-fdata-sections", "-fno-lto"});
    const std::set<std::string> linked = Linked(file);
    for (const auto& [name, definition] : Code(file).definitions) {
      // A macro cannot rename a mangled name, and those do not clash with a C kernel's.
      if (!definition.global || names.contains(name) || name.starts_with("_Z")) continue;
      if (linked.contains(name) && !InKernel(name)) continue;
      unit.flags.push_back(fmt::format("-D{0}=cf_unused{1}_{0}", name, file));
    }
    return unit;
  }

  const Firmware& firmware_;
  const Closure& closure_;
  Recipe& recipe_;
  Ledger& ledger_;
  Words wanted_;
  Words undefined_;
  std::optional<Error> error_;
  std::map<size_t, ObjectCode> code_;
  std::map<std::pair<size_t, std::string>, Behavior> behaviors_;
  std::map<size_t, std::set<std::string>> taken_;
};

}  // namespace

Result<Words> SupplyApplication(const Firmware& firmware, const Closure& closure, Recipe& recipe,
                                Ledger& ledger) {
  return Application(firmware, closure, recipe, ledger).Supply();
}

void StandInWithZero(const std::string& name, const std::string& why, Recipe& recipe,
                     Ledger& ledger) {
  recipe.link_flags.push_back(fmt::format("-Wl,--defsym={}=cf_returns_zero", name));
  ledger.AddGap(fmt::format("a function that returns 0 stands in for {}, which {}", name, why));
}

}  // namespace ctxfuzz
