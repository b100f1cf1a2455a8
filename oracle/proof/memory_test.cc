#include "oracle/proof/memory.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "base/random.h"

namespace ctxfuzz::proof {
namespace {

constexpr uint32_t kPool = 0x20000000, kPoolSize = 32;

TEST(ProofMemory, LoadsAgreeWithBytesWhateverTheIndicesAre) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Solver solver([] { return false; });
    z3::context& context = solver.context();
    const Port port = {.own_data = {{kPool, kPoolSize}}};
    Conditions conditions(solver);
    Bases bases(solver);
    Memory memory(port, bases, conditions, [&](const Place&) { return Word(context, 0); });
    const Terms indices = {context.bv_const("i", 2), context.bv_const("j", 2)};
    const Terms values = {context.bv_val(random.Below(4), 2), context.bv_val(random.Below(4), 2)};
    const auto evaluate = [&](const Term& term) {
      return NumberOf(Substitute(term, indices, values).simplify()).value();
    };
    std::array<uint8_t, kPoolSize> bytes{};
    for (int step = 0; step < 16; ++step) {
      const uint32_t size = 1U << random.Below(3), value = random.Word();
      const Term base =
          random.Percent(30) ? Word(context, 0) : z3::shl(z3::zext(random.Pick(indices), 30), 3);
      const Place place =
          memory.Locate(Plus(base, kPool + size * random.Below(8 / size)), size).value();
      uint8_t* const there = &bytes.at(evaluate(place.address) - kPool);
      if (random.Percent(50)) {
        memory.Store(place, Word(context, value));
        std::memcpy(there, &value, size);
      } else {
        uint32_t expected = 0;
        std::memcpy(&expected, there, size);
        ASSERT_EQ(evaluate(memory.Load(place)), expected) << seed << " " << step;
      }
    }
    EXPECT_FALSE(memory.Locate(Plus(z3::shl(z3::zext(indices[0], 30), 3), kPool + 8), 4));
    EXPECT_FALSE(memory.Locate(Word(context, kPool + 2), 4));
  }
}

}  // namespace
}  // namespace ctxfuzz::proof
