// What one model file says: an automaton, or the properties of some components.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "oracle/monitor/automaton.h"

namespace ctxfuzz::monitor {

using Constants = std::map<std::string, int64_t>;

struct Rule {
  Automaton automaton;
  std::string text;       // The property. Empty for a DOT model.
  std::string component;  // Empty for a rule about the whole.
  bool assumed = false;   // By the component, which otherwise guarantees it.
};

struct Model {
  std::string name;
  std::string title;  // What a violation means, if the model says.
  std::vector<Rule> rules;
  // The model's own names for events of the emulator: "reading" for "enter:sensorRead".
  std::map<std::string, std::string> aliases;
  Constants constants;  // The constants that the model used.

  // Of the rule, as reports name it.
  std::string NameOf(const Rule& rule) const {
    if (rule.text.empty()) return name;
    const char* verb = rule.assumed ? "assumes" : "guarantees";
    return rule.component.empty()
               ? fmt::format("{}: {}", name, rule.text)
               : fmt::format("{}: {} {} {}", name, rule.component, verb, rule.text);
  }
};

// What the command line says about a model. It wins over what the file says.
struct ModelOptions {
  Constants constants;
  bool per_task = false;
};

}  // namespace ctxfuzz::monitor
