#include "fuzz/kernel/sensitivity/mutations.h"

#include <algorithm>

#include "base/text.h"
#include "emu/debug/disassemble.h"
#include "fuzz/kernel/sensitivity/critical_sections.h"

namespace ctxfuzz {
namespace {

// The harness's own handler is found by its name too, and stands in for the application's.
std::set<uint32_t> FindAssertionHandlers(const Image& image) {
  std::set<uint32_t> handlers;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.defined && symbol.is_function &&
        (Contains(Lowercase(symbol.name), "assert") ||
         HasWord({"abort", "__stack_chk_fail"}, symbol.name))) {
      handlers.insert(symbol.address);
    }
  }
  return handlers;
}

std::string CalleeOf(const Image& image, const ThumbInstruction& call) {
  const Symbol* callee = call.target ? image.FunctionAt(*call.target) : nullptr;
  return callee != nullptr ? callee->name : "";
}

// Without the call, r0 would hold an argument, which no source can say.
bool UsesResult(const Image& image, const ControlFlow& flow, size_t call) {
  for (size_t place = call + 1; place < flow.size(); ++place) {
    const ThumbInstruction& next = flow[place];
    if ((next.reads & 1) != 0) return true;
    if ((next.writes & 1) != 0) return false;
    if (next.kind != ThumbInstruction::Kind::kCall &&
        flow.Successors(place) == std::vector{place + 1})
      continue;
    // The same statement may pass it on, or return it.
    const auto line_of = [&](size_t at) { return image.FramesAt(flow[at].address)[0].line.line; };
    return (next.kind == ThumbInstruction::Kind::kCall || flow.Leaves(place)) &&
           line_of(place) == line_of(call);
  }
  return true;
}

bool CanDropCall(const Image& image, const ControlFlow& flow, size_t place,
                 const std::set<uint32_t>& empty_functions) {
  if (flow[place].target && empty_functions.contains(*flow[place].target)) return false;
  const std::string callee = CalleeOf(image, flow[place]);
  const bool helper = callee.starts_with("__gnu_") ||
                      (callee.starts_with("__aeabi_") && !callee.starts_with("__aeabi_mem"));
  return !helper && !flow.Successors(place).empty() && !UsesResult(image, flow, place);
}

void AddMutations(const Target& target, const Image& image, const ControlFlow& flow,
                  const std::set<uint32_t>& empty_functions, CriticalSections& critical_sections,
                  std::vector<Mutation>& mutations) {
  const auto add = [&](MutationKind kind, const std::optional<CodePatch>& patch) {
    if (patch) mutations.push_back({kind, flow.function().begin, {*patch}});
  };
  const auto drop = [&](size_t place) {
    return CodePatch{flow[place].address, Nop(target, true, flow[place].size)};
  };
  std::set<size_t> taken;
  for (const std::set<size_t>& section : critical_sections.Find(flow)) {
    mutations.push_back({MutationKind::kCriticalSection, flow.function().begin});
    for (const size_t place : section) mutations.back().patches.push_back(drop(place));
    taken.insert(section.begin(), section.end());
  }
  const auto fails = [&](size_t place) { return flow.FailsAssertion(place); };
  for (size_t place = 0; place < flow.size(); ++place) {
    const ThumbInstruction& instruction = flow[place];
    if (const std::optional<CodePatch> inverted = InvertCondition(instruction)) {
      if (std::ranges::any_of(flow.Successors(place), fails)) continue;
      add(MutationKind::kCondition, inverted);
      add(MutationKind::kBound, MoveBound(instruction));
    } else if (instruction.kind == ThumbInstruction::Kind::kStore) {
      if (!flow.UsesFrame(place) && !fails(place)) add(MutationKind::kStore, drop(place));
    } else if (instruction.kind == ThumbInstruction::Kind::kCall) {
      if (!taken.contains(place) && !fails(place) &&
          CanDropCall(image, flow, place, empty_functions))
        add(MutationKind::kCall, drop(place));
    }
  }
}

}  // namespace

std::vector<Mutation> FindMutations(const Target& target, const Image& image) {
  const std::vector<ThumbFunction> functions = DecodeFunctions(target, image);
  const std::set<uint32_t> assertion_handlers = FindAssertionHandlers(image);
  std::vector<ControlFlow> flows;
  flows.reserve(functions.size());
  for (const ThumbFunction& function : functions) flows.emplace_back(function, assertion_handlers);
  std::set<uint32_t> empty_functions;
  for (const ControlFlow& flow : flows) {
    if (flow.DoesNothing()) empty_functions.insert(flow.function().begin);
  }
  CriticalSections critical_sections(flows);
  std::vector<Mutation> mutations;
  for (const ControlFlow& flow : flows)
    AddMutations(target, image, flow, empty_functions, critical_sections, mutations);
  std::ranges::stable_sort(mutations, {},
                           [](const Mutation& mutation) { return mutation.patches[0].address; });
  return mutations;
}

std::string DescribeMutation(const Target& target, const Image& image, const Mutation& mutation) {
  const uint32_t address = mutation.patches[0].address;
  if (mutation.kind == MutationKind::kCondition || mutation.kind == MutationKind::kBound) {
    const auto condition = [&](const Image& code) {
      const std::string text = Disassemble(target, code, address).text;
      return text.starts_with("it") ? text : text.substr(0, text.find(' '));
    };
    return fmt::format("{} becomes {}", condition(image),
                       condition(Mutated(image, mutation.patches)));
  }
  Words dropped;
  for (const CodePatch& patch : mutation.patches) {
    const std::string callee =
        CalleeOf(image, DecodeThumb(target, image, patch.address, patch.address + 2)[0]);
    const std::string text =
        callee.empty() ? Disassemble(target, image, patch.address).text : callee + "()";
    if (!HasWord(dropped, text)) dropped.push_back(text);
  }
  return "drops " + Join(dropped, " and ");
}

Image Mutated(const Image& image, const std::vector<CodePatch>& patches) {
  Image copy = image;
  for (const CodePatch& patch : patches) copy.Patch(patch.address, patch.bytes);
  return copy;
}

}  // namespace ctxfuzz
