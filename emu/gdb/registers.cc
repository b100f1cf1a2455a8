#include "emu/gdb/registers.h"

#include <functional>

namespace ctxfuzz::gdb {
namespace {

struct CoreValues {
  const Machine& machine;
  RegisterFile file;
  SystemRegisters system;
};

struct Register {
  std::string name;
  std::function<uint64_t(const CoreValues&)> read;
  std::string type = "uint32";

  int bytes() const { return type == "ieee_double" ? 8 : 4; }
};

// GDB goes by the names of features and registers, which its manual lists under "ARM Features".
struct Feature {
  std::string name;
  std::vector<Register> registers;
};

Register FromFile(int index) {
  return {RegisterName(index), [index](const CoreValues& core) { return core.file.values[index]; },
          index == kPc   ? "code_ptr"
          : index == kSp ? "data_ptr"
                         : "uint32"};
}

Register FromSystem(const char* name, uint32_t SystemRegisters::*member,
                    const char* type = "uint32") {
  return {name, [member](const CoreValues& core) { return core.system.*member; }, type};
}

std::vector<Feature> FeaturesOf(const Target& target) {
  const bool cortex_m = target.thumb_only();
  Feature core = {cortex_m ? "org.gnu.gdb.arm.m-profile" : "org.gnu.gdb.arm.core"};
  for (int i = 0; i <= kPc; ++i) core.registers.push_back(FromFile(i));
  core.registers.push_back(FromSystem(cortex_m ? "xpsr" : "cpsr", &SystemRegisters::psr));

  Feature system = {"ctxfuzz.arm.banked", {FromSystem("spsr", &SystemRegisters::spsr)}};
  if (cortex_m) {
    system = {"org.gnu.gdb.arm.m-system",
              {FromSystem("msp", &SystemRegisters::msp, "data_ptr"),
               FromSystem("psp", &SystemRegisters::psp, "data_ptr"),
               FromSystem("control", &SystemRegisters::control), FromFile(kPrimask)}};
    if (target.architecture != Architecture::kV6M) {
      system.registers.insert(system.registers.end(), {FromFile(kBasepri), FromFile(kFaultmask)});
    }
  }
  if (!target.has_fpu()) return {core, system};

  Feature vfp = {"org.gnu.gdb.arm.vfp"};
  for (int i = 0; i < target.double_registers; ++i) {
    vfp.registers.push_back({RegisterName(kD0 + i),
                             [i](const CoreValues& values) { return values.machine.GetDouble(i); },
                             "ieee_double"});
  }
  vfp.registers.push_back(FromSystem("fpscr", &SystemRegisters::fpscr));
  return {core, system, vfp};
}

}  // namespace

// Without the OS ABI, GDB assumes Linux, and steps by breakpoints that an interrupt would jump
// past.
std::string DescribeTarget(const Target& target) {
  std::string xml =
      "<?xml version='1.0'?><target><architecture>arm</architecture><osabi>none</osabi>";
  for (const Feature& feature : FeaturesOf(target)) {
    xml += fmt::format("<feature name='{}'>", feature.name);
    for (const Register& entry : feature.registers) {
      xml += fmt::format("<reg name='{}' bitsize='{}' type='{}'/>", entry.name, 8 * entry.bytes(),
                         entry.type);
    }
    xml += "</feature>";
  }
  return xml + "</target>";
}

std::vector<std::string> ReadRegisters(const Target& target, Machine& machine) {
  CoreValues core = {machine, {}, machine.ReadSystemRegisters()};
  machine.ReadRegisters(core.file);
  std::vector<std::string> values;
  for (const Feature& feature : FeaturesOf(target)) {
    for (const Register& entry : feature.registers) {
      const uint64_t value = entry.read(core);
      values.emplace_back(reinterpret_cast<const char*>(&value), entry.bytes());
    }
  }
  return values;
}

}  // namespace ctxfuzz::gdb
