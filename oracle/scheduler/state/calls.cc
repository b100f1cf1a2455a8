#include "oracle/scheduler/state/calls.h"

#include <fmt/format.h>

#include "base/text.h"

namespace ctxfuzz {

uint32_t Call::Get(CallField field) const {
  const uint32_t fields[] = {0,
                             static_cast<uint32_t>(task),
                             static_cast<uint32_t>(urgency),
                             object,
                             ticks,
                             value,
                             option,
                             serial};
  return fields[static_cast<int>(field)];
}

void Call::Set(CallField field, uint32_t number) {
  if (field == CallField::kTask) task = static_cast<TaskId>(number);
  if (field == CallField::kUrgency) urgency = static_cast<Urgency>(number);
  if (field == CallField::kObject) object = number;
  if (field == CallField::kTicks) ticks = number;
  if (field == CallField::kValue) value = number;
  if (field == CallField::kOption) option = number;
  if (field == CallField::kSerial) serial = number;
}

std::string DescribeCores(CoreSet cores) {
  Words numbers;
  for (unsigned rest = cores; rest != 0; rest &= rest - 1)
    numbers.push_back(std::to_string(std::countr_zero(rest)));
  return (numbers.size() == 1 ? "core " : "cores ") + Join(numbers, ", ");
}

std::string Describe(const Call& call, int priority) {
  const Operation& operation = OperationOf(call.code);
  const std::string ticks = call.ticks == kForever ? "none" : std::to_string(call.ticks);
  std::string option = fmt::format("{:#x}", call.option);
  for (const Parameter parameter : operation.parameters) {
    const std::string_view words = RowOf(parameter).words;
    if (!words.empty()) option = ReplaceAll(Split(words, ' ')[call.option], "-", " ");
  }
  return fmt::format(fmt::runtime(operation.wording), fmt::arg("task", Index(call.task)),
                     fmt::arg("priority", priority), fmt::arg("object", call.object),
                     fmt::arg("ticks", ticks), fmt::arg("value", call.value),
                     fmt::arg("option", option), fmt::arg("serial", call.serial),
                     fmt::arg("cores", DescribeCores(call.value)));
}

std::string Describe(Opcode code, CallResult result) {
  const int number = static_cast<int>(result);
  const bool damaged = result == CallResult::kTooLarge;
  switch (OperationOf(code).returns) {
    case Returns::kMessage:
      return damaged       ? "a damaged message"
             : number == 0 ? "nothing"
                           : fmt::format("message {}", number);
    case Returns::kBytes:
      return damaged ? "other bytes than were written" : Plural(number, "byte");
    case Returns::kMemory:
      return damaged       ? "a block that is misplaced or overwritten"
             : number == 0 ? "failure"
                           : "success";
    case Returns::kFlags:
      return number == 0 ? "nothing" : fmt::format("flags {:#x}", number);
    case Returns::kValue:
      return number == 0 ? "nothing" : fmt::format("the value {:#x}", number - 1);
    case Returns::kUrgency:
      return fmt::format("the priority {} above the least urgent", number);
    case Returns::kTicks:
      return fmt::format("a tick count of {} modulo 128", number);
    case Returns::kCount:
      return fmt::format("{}{}", number, damaged ? " or more" : "");
    default:
      return number == 0 ? "failure" : "success";
  }
}

std::string DescribeObject(const Call& call) {
  const ObjectKindRow& row = RowOf(OperationOf(call.code).object);
  return row.count == 1 ? std::string(row.name) : fmt::format("{} {}", row.name, call.object);
}

}  // namespace ctxfuzz
