#include "emu/gdb/stub.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz::gdb {
namespace {

RC_GTEST_PROP(GdbPacket, AnyBodiesSurviveHoweverTheStreamIsCut,
              (const std::vector<std::string>& bodies)) {
  std::string stream;
  for (const std::string& body : bodies) stream += "+\x03" + Frame(body + "$#}*");
  PacketReader reader;
  size_t count = 0;
  for (size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = *rc::gen::inRange<size_t>(1, 20);
    for (const Packet& packet : reader.Read(stream.substr(at, size))) {
      RC_ASSERT(packet.intact);
      RC_ASSERT(packet.body == bodies.at(count++) + "$#}*");
    }
  }
  RC_ASSERT(count == bodies.size());
}

RC_GTEST_PROP(GdbPacket, NoiseDoesNotSpoilTheNextOne, (const std::string& noise)) {
  PacketReader reader;
  reader.Read("$" + noise);
  const std::vector<Packet> packets = reader.Read("$g#67");
  RC_ASSERT(packets.size() == 1 && packets[0].intact && packets[0].body == "g");
  RC_ASSERT(DecodeHex(EncodeHex(noise)).value() == noise);
}

TEST(GdbPacket, AWrongSumOrAnEndlessBodyIsNotIntact) {
  EXPECT_FALSE(PacketReader().Read("$g#68").at(0).intact);
  EXPECT_TRUE(PacketReader().Read(Frame(std::string(kMaxPacket, 'a'))).at(0).intact);
  const Packet endless = PacketReader().Read(Frame(std::string(2 * kMaxPacket, 'a'))).at(0);
  EXPECT_FALSE(endless.intact);
  EXPECT_EQ(endless.body.size(), kMaxPacket);
  for (const char* hex : {"", "-1", "1 ", "0x1", "100000000"}) EXPECT_FALSE(ParseHex(hex)) << hex;
}

// Five instructions, of which the third touches whatever is watched. Register 0 is the position.
class FiveInstructions : public RecordedRun {
  const Target& target() const override { return AllTargets()[0]; }
  std::string image_path() const override { return "/a #b"; }
  const std::vector<uint32_t>& pcs() const override { return pcs_; }
  std::vector<std::string> Registers(size_t position, int) override {
    return {std::string(1, static_cast<char>(position))};
  }
  std::string Memory(size_t, uint32_t, uint32_t size) override { return std::string(size, 'm'); }
  std::set<size_t> Triggers(const Watchpoint&) override { return {2}; }
  std::string DescribeFailure() const override { return "!"; }
  std::string DescribeSteps(size_t) const override { return ""; }

  std::vector<uint32_t> pcs_ = {0x10, 0x12, 0x14, 0x12, 0x16};
};

TEST(GdbStub, MovesBothWaysAndStopsWhereGdbExpects) {
  FiveInstructions run;
  Stub stub(run);
  const auto expect = [&](const char* request, const std::string& answer, const char* position) {
    EXPECT_THAT(stub.Receive(Frame(request)), testing::EndsWith(Frame(answer))) << request;
    EXPECT_EQ(stub.Receive(Frame("p0")), "+" + Frame(position)) << request;
  };
  expect("bs", "T05thread:1;replaylog:begin;", "00");
  expect("Z0,12,2", "OK", "00");
  expect("c", "T05thread:1;", "01");
  expect("vCont;c", "T05thread:1;", "03");
  expect("c", "T05thread:1;replaylog:end;", "04");
  expect("z0,12,2", "OK", "04");
  expect("Z2,20,4", "OK", "04");
  expect("bc", "T05thread:1;watch:20;", "03");
  expect("z2,20,4", "OK", "03");
  expect("bc", "T05thread:1;replaylog:begin;", "00");
  expect("Z3,20,4", "OK", "00");
  expect("vCont;s:1;c", "T05thread:1;", "01");
  expect("c", "T05thread:1;rwatch:20;", "02");
  expect("P0=01", "E01", "02");
  EXPECT_EQ(stub.Receive("$c#00"), "-");
  EXPECT_EQ(stub.Receive(Frame("qC") + Frame("qC")), "+" + Frame("QC1"));
}

RC_GTEST_PROP(GdbStub, AnswersAnyRequestWithWholePackets, ()) {
  const auto start = *rc::gen::element<std::string>("", "m", "p", "Z", "z", "vCont;", "qRcmd,",
                                                    "qXfer:features:read:target.xml:");
  const auto rest = *rc::gen::resize(
      12, rc::gen::container<std::string>(rc::gen::elementOf(std::string("0124f,,:;s"))));
  FiveInstructions run;
  const std::vector<Packet> answers = PacketReader().Read(Stub(run).Receive(Frame(start + rest)));
  RC_ASSERT(!answers.empty());
  for (const Packet& answer : answers) RC_ASSERT(answer.intact);
}

}  // namespace
}  // namespace ctxfuzz::gdb
