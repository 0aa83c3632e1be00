#include "lib/persist/format_1/records.hpp"

namespace recalld::format_1 {
namespace {

constexpr std::size_t record_bytes = 38;
constexpr std::int64_t no_time = -(std::int64_t{1} << 43);

// Kinds in both formats. The last was also an outcome that is kept for later predictions.
constexpr unsigned outcome = 2;
constexpr unsigned idle = 3;
/// The bits of `present` for the two weights, and for the example's time.
constexpr unsigned both_weights = 3;
constexpr unsigned counted_at = 4;

/// Appends a record in format 2. Its words, if they change, go to the end of `words`.
void convert_record(const char* row, std::string& records, std::vector<std::uint64_t>& words) {
  RowBits<record_bytes, true> in{row};
  const auto take = [&in](unsigned width) { return in(std::uint64_t{}, width); };
  const std::uint64_t key = take(64);
  std::uint64_t value = take(64);
  std::int64_t time = in(std::int64_t{}, 44);
  const std::uint64_t predicted = take(11);
  const std::uint64_t level = take(6);
  std::uint64_t kind = take(2);
  std::uint64_t settled = take(1);
  const std::int64_t label_time = in(std::int64_t{}, 44);
  const std::uint64_t actual = take(11);
  take(9);  // Where it was in the count windows.
  const std::uint64_t arrival = take(33);
  const std::uint64_t version = take(8);
  std::uint64_t source = take(2);
  const std::uint64_t measure = take(2);
  const std::uint64_t tested = take(1);
  bool has_extras = take(1) != 0;
  const bool pinned = take(1) != 0;

  // With extras, `value` is their offset, and the counts of scores, segments and weights.
  const std::size_t weights = has_extras ? value >> 56 : 0;
  require(weights == 0 || weights == 2, "a record of the join leads outside its chunk");
  if (weights > 0) value = (value << 8 >> 8) | (std::uint64_t{both_weights} << 56);
  if (pinned) {
    std::vector<std::uint64_t> own{value};
    if (has_extras) {
      const std::size_t offset = value & 0xFFFFFFFF;
      const std::size_t count = 1 + weights + ((((value >> 48) & 0xFF) + 3) / 4) + ((value >> 32) & 0xFFFF);
      require(offset + count <= words.size(), "a record of the join leads outside its chunk");
      own.assign(words.data() + offset, words.data() + offset + count);
    }
    own.insert(own.begin() + static_cast<std::ptrdiff_t>(1 + weights),
               std::bit_cast<std::uint64_t>(static_cast<double>(label_time)));
    value =
        (std::exchange(has_extras, true) ? value >> 32 << 32 : 0) | (std::uint64_t{counted_at} << 56) | words.size();
    words.insert(words.end(), own.begin(), own.end());
  }
  const bool unmatched = kind == outcome;
  if (kind == outcome || kind == idle) {
    kind = outcome;
    time = label_time;
    source = settled = 0;
  }

  RowBits<record_bytes, false> out;
  out(key);
  out(time, 44);
  out(predicted, 11);
  out(level, 6);
  out(kind, 2);
  out(has_extras, 1);
  out(value);
  out(source == 0 ? no_time : label_time, 44);
  out(actual, 11);
  out(source, 3);
  out(settled, 1);
  out(tested, 1);
  out(unmatched, 1);
  // Whether the lines stated their times was not kept.
  out(0, 2);
  out(kind == outcome, 1);
  out(arrival, 33);
  out(version, 8);
  out(measure, 2);
  records.resize(records.size() + record_bytes);
  out.copy_to(&records[records.size() - record_bytes]);
}

}  // namespace

void chunk(ByteReader& in, FieldWriter& out, unsigned tag) {
  const std::string old{in.view(record_bytes * in.length())};
  const std::string_view old_words = in.view(sizeof(std::uint64_t) * in.length());
  std::vector<std::uint64_t> words(old_words.size() / sizeof(std::uint64_t));
  old_words.copy(reinterpret_cast<char*>(words.data()), old_words.size());
  std::string records;
  records.reserve(old.size());
  for (std::size_t at = 0; at < old.size(); at += record_bytes) convert_record(&old[at], records, words);
  out.object(tag, [&] {
    out(1, records);
    out.rows(2, words);
  });
}

}  // namespace recalld::format_1
