#include "lib/persist/format_1/convert.hpp"

#include "lib/persist/format_1/records.hpp"

namespace recalld::format_1 {
namespace {

/// A histogram's points or bins, which are the same bytes in both formats.
Shape copied(void (*copy_one)(ByteReader&, ByteWriter&)) {
  return [copy_one](ByteReader& in, FieldWriter& out, unsigned tag) {
    std::string bytes;
    ByteWriter copy{bytes};
    std::size_t count = in.length();
    for (copy.varint(count); count > 0; --count) copy_one(in, copy);
    out(tag, bytes);
  };
}

void copy_point(ByteReader& in, ByteWriter& copy) {
  copy.varint(in.varint());
  copy.real(in.real<double>());
  copy.varint(in.varint());
}

void copy_bin(ByteReader& in, ByteWriter& copy) {
  copy.varint(in.varint());
  copy.varint(in.varint());
  copy.real(in.real<double>());
  copy.real(in.real<double>());
  copy.real(in.real<float>());
}

void loss_moments(ByteReader& in, FieldWriter& out, unsigned tag) {
  out.objects(tag, 3, [&](std::size_t) { out(1, in.plain<double>()); });
}

/// Every shape that is part of more than one thing.
struct Shapes {
  Shape texts = list(text);
  Shape names = object({texts});
  Shape clock = object({integer, integer, natural});
  Shape rejection = object({natural, natural, text, text});

  Shape sum = object({integer, natural, natural});
  Shape confusion = object({map(object({natural, natural, natural}), object({sum, object({real}), integer}))});
  Shape histogram = object({real, real, real, copied(copy_point), natural, copied(copy_bin)});
  Shape tally = object({confusion, histogram, sum, sum});
  Shape calibration = array(10, object({sum, sum, sum}));
  Shape summary = object({tally, list(tally), object({list(histogram)}), sum, calibration, calibration, loss_moments});

  Shape model_settings =
      object({texts, text, natural, maybe(real), list(object({text, natural, integer})), maybe(integer), maybe(integer),
              text, texts, text, packed(object({texts, texts, text, packed(summary)})), map(text, real), real,
              maybe(text), map(text, map(text, real)), integer});
  Shape limits = object({natural, natural, natural, natural, natural, natural, natural, natural, natural, natural,
                         natural, natural, natural, natural, integer, integer});
  Shape settings = object({model_settings, map(text, model_settings), limits});

  Shape example = object({natural, real, real, real, natural, natural, natural, natural, natural, natural});
  Shape recent = object({list(object({example, rows(8), rows(2), natural, natural, natural})), natural, natural});
  Shape stepped = object({integer, integer, integer, map(integer, object({maybe(summary), packed(summary)}))});
  Shape windows =
      object({natural, integer, list(stepped), recent, summary, integer, integer, natural, natural, integer});

  Shape hit_history = object({natural, natural, rows(1)});
  Shape drop_monitor =
      object({list(object({real, natural, natural, real, natural, integer, natural, natural, natural})),
              list(hit_history), natural, list(object({natural, integer, integer, natural, maybe(natural)})),
              list(object({integer, natural, natural, natural})), natural, natural});
  Shape learner =
      object({summary, natural, summary, natural, map(natural, object({natural, natural})), natural, natural});
  Shape version = object({text, natural, natural, integer, integer, maybe(text), windows, windows, maybe(windows),
                          object({numbers<std::uint64_t>(), confusion, confusion}), drop_monitor, learner});

  Shape fleet = map(
      text, object({names, names, list(object({text, drop_monitor, map(object({integer, natural}), hit_history)}))}));
};

const Shapes& shapes() {
  static const Shapes all;
  return all;
}

/// Returns how many there are.
std::size_t notes(ByteReader& in, FieldWriter& out, unsigned tag) {
  const std::size_t count = in.length();
  out.objects(tag, count, [&](std::size_t) {
    const std::string name{in.text()};
    out(1, name);
    name == "fleet" ? packed(shapes().fleet)(in, out, 2) : text(in, out, 2);
  });
  return count;
}

void batch(ByteReader& in, FieldWriter& out) {
  text(in, out, 1);
  shapes().texts(in, out, 2);
  rows(4)(in, out, 3);
  rows(8)(in, out, 4);
  map(object({natural, natural}), natural)(in, out, 5);
  list(shapes().rejection)(in, out, 6);
  // Only Kafka's batches have notes, and only their times may be other than the lines' own.
  const bool times_are_stated = notes(in, out, 7) == 0;
  constexpr std::size_t event_bytes = 32;
  std::string events{in.view(event_bytes * in.length())};
  for (std::size_t at = 0; times_are_stated && at < events.size(); at += event_bytes) {
    const std::int64_t time = RowBits<8, true>{&events[at + 16]}(std::int64_t{}, 44);
    if (time != -(std::int64_t{1} << 43)) events[at + event_bytes - 1] |= static_cast<char>(0x80);
  }
  out(8, events);
  rows(32)(in, out, 9);
  rows(24)(in, out, 10);
}

void classes(ByteReader& in, FieldWriter& out) {
  // Bytes that are no model end here, before their lengths are believed.
  const std::size_t count = in.length();
  require(count >= 2 && count < 2047, "a model's classes disagree");
  object({array(count, text)})(in, out, 1);
  require(in.length() == count, "a model's classes disagree");
  in.view(count);
  numbers<std::uint16_t>()(in, out, 3);
  natural(in, out, 4);
  natural(in, out, 5);
  text(in, out, 6);
}

/// Returns the delays of labels, which are the model's own in format 2.
std::string join(ByteReader& in, FieldWriter& out) {
  out.object(1, [&] {
    out.object(1, [&] {
      array(4, object({natural, natural}))(in, out, 1);
      in.varint();
      list(chunk)(in, out, 2);
    });
  });
  object({numbers<std::uint64_t>(9), integer, integer, numbers<std::uint64_t>(14), real})(in, out, 2);
  std::string lag =
      converted(in, object({list(object({real, real})), numbers<double>(320), maybe(integer), integer, natural}), 5);
  // Counts of records, which are made afresh.
  in.view(256 * sizeof(std::int64_t));
  in.zigzag();
  in.zigzag();
  object({map(integer, natural), integer})(in, out, 3);
  object({natural, natural, maybe(integer)})(in, out, 4);
  out(5, false);
  return lag;
}

template <class Members> void write_object(const ByteSink& sink, const Members& members) {
  std::string buffer;
  ByteWriter writer{buffer, sink};
  FieldWriter out{writer};
  out.object(0, [&] { members(out, writer); });
  writer.flush();
}

}  // namespace

void convert_head(ByteReader& in, const ByteSink& sink) {
  write_object(sink, [&](FieldWriter& out, ByteWriter&) {
    natural(in, out, 1);
    shapes().settings(in, out, 2);
    natural(in, out, 3);
    shapes().clock(in, out, 4);
    object({map(object({text, natural}), natural), list(object({integer, text, shapes().rejection})),
            object({map(text, object({natural, natural, natural})), natural})})(in, out, 5);
    notes(in, out, 6);
    object({maybe(text), integer})(in, out, 7);
    text(in, out, 8);
  });
}

void convert_model(ByteReader& in, const ByteSink& sink) {
  write_object(sink, [&](FieldWriter& out, ByteWriter& writer) {
    const auto write = [&](const std::string& bytes) { writer.bytes(bytes.data(), bytes.size()); };
    out.object(1, [&] { classes(in, out); });
    object({shapes().names, map(text, natural)})(in, out, 2);
    const std::string versions = converted(in, list(maybe(shapes().version)), 1);
    std::string lag;
    out.object(3, [&] { lag = join(in, out); });
    const std::string events = converted(in, numbers<std::uint64_t>(3), 7);
    const std::string last_events = converted(in, numbers<std::int64_t>(3), 8);
    const std::string predictions = converted(in, natural, 2);
    const std::string check = converted(in, object({natural, natural}), 6);
    const std::string generation = converted(in, integer, 9);
    out.object(4, [&] {
      write(versions);
      write(predictions);
      maybe(natural)(in, out, 3);
    });
    write(lag + check + events + last_events + generation);
  });
}

std::string convert_command(std::string_view bytes) {
  enum Kind : std::uint8_t { tick, events, configure, accept };
  ByteReader in{bytes};
  std::string command;
  write_object([&](std::string_view piece) { command += piece; },
               [&](FieldWriter& out, ByteWriter&) {
                 const std::uint64_t kind = in.varint();
                 out(1, kind);
                 shapes().clock(in, out, 2);
                 if (kind == events) out.object(3, [&] { batch(in, out); });
                 if (kind == configure) shapes().settings(in, out, 4);
                 if (kind != accept) return;
                 text(in, out, 5);
                 maybe(text)(in, out, 6);
               });
  return command;
}

}  // namespace recalld::format_1
