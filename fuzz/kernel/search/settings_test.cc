#include "fuzz/kernel/search/settings.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"

namespace ctxfuzz {
namespace {

TEST(Settings, AreTheConditionsOfTheBlocksThatAreNotCompiled) {
  const std::string binding = R"(#ifndef BINDING_H
#define BINDING_H
#if USE_QUEUES
  compiled();
#if A || \
    B /* why */
#ifndef SMALL
  SEND(); /* comment() */
#endif
#elif C == 2
  second();
#else
  third();
#endif
#endif
  outside();
#endif
)";
  for (const std::string& text : {binding, "\xef\xbb\xbf" + ReplaceAll(binding, "\n", "\r\n")}) {
    NamesByName macros;
    AddMacros("#define SEND() \\\n  GENERIC()\n# define GENERIC send\nother();", macros);
    NamesByName settings;
    AddSettings(text, {4}, macros, settings);
    const std::set<std::string> first = {"(A || B) && !defined(SMALL)"};
    EXPECT_EQ(settings, (NamesByName{{"SEND", first},
                                     {"GENERIC", first},
                                     {"send", first},
                                     {"second", {"!(A || B) && C == 2"}},
                                     {"third", {"!(A || B) && !(C == 2)"}}}));
  }
}

RC_GTEST_PROP(Settings, ABindingThatIsAllCompiledHasNone, ()) {
  const Words pieces = {
      "#if A\n",   "#ifdef\n", "#elif B\n", "#else\n", "#endif\n", "#define M M\n",
      "#define\n", "f(M);\n",  "\\\n",      "/*",      "*/",       "\"",
      "#"};
  const std::string text = Join(*rc::gen::container<Words>(rc::gen::elementOf(pieces)), "");
  std::set<int> compiled;
  for (size_t line = 0; line <= SplitLines(text).size(); ++line) compiled.insert(line + 1);
  NamesByName macros;
  AddMacros(text, macros);
  NamesByName settings;
  AddSettings(text, compiled, macros, settings);
  RC_ASSERT(settings.empty());
  AddSettings(text, {}, macros, settings);
  for (const auto& [name, conditions] : settings) RC_ASSERT(Contains(text, name));
}

}  // namespace
}  // namespace ctxfuzz
