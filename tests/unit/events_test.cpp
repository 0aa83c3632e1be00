#include <doctest/doctest.h>

#include "daemon/system/file.hpp"
#include "lib/base/text.hpp"
#include "lib/event/csv_reader.hpp"
#include "tests/unit/rig.hpp"

namespace recalld {
namespace {

TEST_SUITE_BEGIN("events");

/// Gives a reader its text in pieces, as a file would.
template <class Reader> Batch read_in_pieces(std::string_view text, std::size_t first, std::size_t piece) {
  BatchBuilder builder{{}, std::make_shared<Settings>(), 1, ""};
  Reader reader{builder.layout(), 200, builder};
  std::string buffer;
  for (std::size_t size = first; !text.empty(); size = piece) {
    buffer += text.substr(0, size);
    text.remove_prefix(std::min(size, text.size()));
    const std::string padded = buffer + std::string(JsonReader::padding, ' ');
    buffer.erase(0, reader.read({padded.data(), buffer.size()}, text.empty()));
  }
  return builder.take();
}

TEST_CASE("times are read in every unit and ISO form") {
  for (const char* text : {"1709553600", "1709553600000", "1709553600000000", "1709553600000000000", "1709553600.0004",
                           "2024-03-04T12:00:00Z", "2024-03-04 12:00", "2024-03-04T13:30:00.000+01:30",
                           "20240304T120000Z", "2024/03/04 12:00:00 UTC"}) {
    CAPTURE(text);
    CHECK(parse_time(text) == 1709553600000);
  }
  CHECK(parse_time("1969-12-31") == -day);
  CHECK(format_time(-day + 1) == "1969-12-31T00:00:00.001Z");
  for (const char* text : {"03/04/2024", "2024-02-30", "2024-03-04T25:00", "soon", "NaN"})
    CHECK_FALSE(parse_time(text));
}

TEST_CASE("a class has one spelling, and other text is left alone") {
  for (const char* text : {"1", "1.0", "1.00", "true", "True"}) CHECK(class_name(text) == "1");
  for (const char* text : {"007", "1.50", "10", "v1.0", "07.0"}) CHECK(class_name(text) == text);
}

TEST_CASE("a line that was cut short costs no other line") {
  Rig rig;
  const Receipt receipt = rig.send("{\"score\":0.9,\"x\":{\n" + example(0.9, 1) + "{\"a\":1}{\"a\":2}\n" +
                                   example(0.2, 0) + "{\"score\":\"");
  CHECK(receipt.accepted == 2);
  REQUIRE(receipt.rejections.size() == 3);
  CHECK(receipt.rejections[1].line == 3);
}

TEST_CASE("an object whose list is not closed is not read past its end") {
  Rig rig;
  const Receipt receipt =
      rig.send(R"([{"scores":[{"label":"a","score":1},{"b":2}},{"scores":[{"x":1}},{"score":0.5}])");
  CHECK(receipt.accepted == 1);
  CHECK(receipt.rejected == 2);
}

TEST_CASE("a long message gives what its lines would give one by one") {
  const std::array<std::string, 10> odd{"{\"score\":0.9,\"x\":{}", "{\"score\":0.9}}", "{\"score\":0.9}{\"score\":0.1}",
                                        "{\"score\":\"}",          "{\"x\":[}",        "",
                                        "{\"score\":0.9} 1}",      "{\"x\":\"\xFF\"}", "{\"sc\\u006fre\":0.5} ",
                                        "{\"score\":0.9,}"};
  Dice dice{1};
  for (int run = 0; run < 200; ++run) {
    Rig whole;
    std::string text;
    Receipt expected;
    for (int line = 0; line < 100; ++line) {
      const std::string one = dice.chance(0.02) ? odd.at(dice.below(odd.size())) + "\n" : example(dice.uniform(), 1);
      const Receipt receipt = whole.send(one);
      expected = {expected.accepted + receipt.accepted, expected.rejected + receipt.rejected};
      text += one;
    }
    CAPTURE(run);
    const Receipt receipt = whole.send(text);
    REQUIRE(receipt.accepted == expected.accepted);
    REQUIRE(receipt.rejected == expected.rejected);
  }
}

TEST_CASE("a message of any length gives its good lines, and not a last one with more after its object") {
  for (const std::uint64_t count : {1, 100, 1300, 10'000}) {
    for (const char* last : {R"({"score":0.5} {"b":{})", R"({"score":0.5}})", R"({"score":0.5)"}) {
      CAPTURE(count);
      CAPTURE(std::string{last});
      std::string text;
      for (std::uint64_t line = 0; line < count; ++line) text += example(0.25, 1);
      const Receipt receipt = Rig{}.send(text + last);
      CHECK(receipt.accepted == count);
      REQUIRE(receipt.rejections.size() == 1);
      CHECK(receipt.rejections.front().line == count + 1);
    }
  }
}

TEST_CASE("JSON gives the same events wherever its pieces end") {
  const std::string text =
      "[\n  {\n    \"score\": 0.25,\n    \"actual\": \"}\"\n  },\n  {\"score\": 0.5}\n]\n{\"x\":\"" +
      std::string(300, 'x') + "\"}\n{\"score\":1}";
  for (std::size_t piece = 1; piece < 50; ++piece) {
    CAPTURE(piece);
    const Batch batch = read_in_pieces<JsonReader>(text, piece, piece);
    REQUIRE(batch.events.size() == 3);
    CHECK(batch.line_of(2) == 9);
    CHECK(batch.rejections.size() == 1);
  }
}

TEST_CASE("CSV gives the same events wherever its pieces end") {
  const std::string head = "Scores of March\r\n Score ;note;ACTUAL\r\n";
  const std::string text = head + "0,25;\"two\r\nlines; \"\"quoted\"\"\";1,0\r\n;;\r\n0,5;\"open;0\r\n0,75;;0";
  for (std::size_t piece = 1; piece < 30; ++piece) {
    CAPTURE(piece);
    const Batch batch = read_in_pieces<CsvReader>(text, head.size(), piece);
    REQUIRE(batch.events.size() == 2);
    CHECK(batch.events[0].value == 0.25);
    CHECK(batch.names[batch.events[0].actual] == "1");
    CHECK(batch.line_of(1) == 7);
    CHECK(batch.rejections.size() == 1);
  }
}

TEST_CASE("the docs list every gauge and rejection reason") {
  const std::string metrics = read_small_file(RECALLD_SOURCE "/docs/metrics.md");
  for (const Gauge& gauge : gauges)
    CHECK_MESSAGE(metrics.find(fmt::format("`{}`", gauge.name)) != std::string::npos, std::string{gauge.name});
  const std::string events = read_small_file(RECALLD_SOURCE "/docs/events.md");
  for (const auto reason : reason_names)
    CHECK_MESSAGE(events.find(fmt::format("`{}`", reason)) != std::string::npos, std::string{reason});
}

}  // namespace
}  // namespace recalld
