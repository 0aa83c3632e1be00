#include "lib/event/batch_builder.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"
#include "lib/event/read_finite.hpp"

namespace recalld {
namespace {

constexpr std::size_t most_reused = 1 << 20;

/// Whether a reader would have to guess which of the first two parts is the month.
bool is_day_month_date(std::string_view text) {
  const auto separator = text.find_first_not_of("0123456789");
  return (separator == 1 || separator == 2) && text.find(text[separator], separator + 1) != std::string_view::npos;
}

/// Takes back the memory of `given` and leaves a copy there. Filling memory that another core has read, an event at a
/// time, costs several times as much.
template <class Items> void reuse(Items& own, Items& given) {
  if (given.capacity() * sizeof(given[0]) > most_reused) return;
  own = given;
  std::swap(own, given);
  own.clear();
}

}  // namespace

BatchBuilder::BatchBuilder(Mapping mapping, std::shared_ptr<const Settings> settings, std::uint64_t seed,
                           std::string origin)
    : mapping_(std::move(mapping)),
      settings_(std::move(settings)),
      seed_(seed),
      origin_(std::move(origin)),
      layout_(mapping_, *settings_) {
  start();
}

void BatchBuilder::start() {
  names_.clear();
  for (const char* name : {"", "0", "1"}) names_.intern(name);
  budget_ = {};
  rows_ = model_count_ = 0;
  models_.clear();
  model_ = last_version_ = last_source_ = no_name;
  last_score_names_.clear();
}

Batch BatchBuilder::take() {
  Batch batch = std::exchange(batch_, {});
  batch.origin = origin_;
  batch.names = names_.all();
  reuse(batch_.events, batch.events);
  reuse(batch_.traces, batch.traces);
  reuse(batch_.ids, batch.ids);
  reuse(batch_.details, batch.details);
  reuse(batch_.scores, batch.scores);
  start();
  return batch;
}

template <class Describe> void BatchBuilder::note_rejection(Reason reason, const Describe& describe) {
  ++batch_.rejected[{model_, reason}];
  if (budget_.allows(reason)) batch_.rejections.push_back({reason, line_, names_[model_], describe()});
}

void BatchBuilder::reject(Reason reason, std::uint64_t line, std::string_view problem, std::string_view found) {
  ++rows_;
  line_ = line;
  model_ = no_name;
  note_rejection(reason,
                 [&] { return found.empty() ? std::string{problem} : fmt::format("{}: {}", problem, shown(found)); });
}

bool BatchBuilder::refuse(Reason reason, std::string_view field, std::string_view found, std::string_view expected) {
  note_rejection(reason, [&] {
    return fmt::format("{}: found {}; expected {}", field, found.empty() ? "nothing" : shown(found), expected);
  });
  return false;
}

NameId BatchBuilder::intern(std::string_view name, NameId& guess) {
  if (names_[guess] != name) guess = names_.intern(name);
  return guess;
}

void BatchBuilder::add(Row& row, std::uint64_t line) {
  if (names_.size() + row.scores.size() + row.segments.size() + layout_.cells > most_names) [[unlikely]] {
    reject(Reason::too_large, line, "the message holds over a million different names; split it", "");
    return;
  }
  ++rows_;
  line_ = line;
  Draft event;
  if (!read(row, event)) return;
  const Details& details = event.details;
  const bool has_details = details.weight != 1 || details.segment_count > 0 || details.score_count > 0;
  if (has_details) batch_.details.push_back(details);
  batch_.events.push_back({event.key, event.value, event.time, model_, event.version, event.predicted, event.actual,
                           event.is_confidence, event.is_prediction, has_details, row[Field::time].given()});
  batch_.ids.append(id_);
  batch_.traces.emplace_back(line, batch_.ids.size());
}

bool BatchBuilder::read(Row& row, Draft& event) {
  // The sequence comes first: a line that arrived is not lost, whatever else is wrong with it.
  if (!read_sequence(row) || !read_model(row[Field::model])) return false;
  if (row.cells[Layout::label_cell].kind != Cell::Kind::absent && row[Field::score].given()) {
    note_rejection(Reason::ambiguous_label, [] {
      return "`label` beside `score` is ambiguous. If it is the truth, map `actual: label` under `fields` (--field "
             "actual=label); if it is the model's top class, map `predicted: label` with `confidence: score`";
    });
    return false;
  }

  if (!read_prediction(row, event) || !read_actual(row, event.actual) || !read_id(row, event)) return false;
  if (!event.is_prediction) {
    const bool names_actual = row[Field::actual].kind != Cell::Kind::absent || !layout_.actual_columns.empty();
    const bool unknown_yet = names_actual && event.actual == no_name;
    const bool heartbeat = !names_actual && row[Field::seq].given() && event.key == 0;
    if (unknown_yet || heartbeat) {
      ++batch_.blank_lines;
      return false;
    }
    if (event.actual == no_name) {
      return refuse(Reason::missing_field, "score, scores, predicted or actual", "",
                    "at least one of them; `fields` (--field) maps other names to these");
    }
    if (event.key == 0) {
      return refuse(Reason::missing_field, "id", "",
                    "the id of this outcome's prediction, or a score on the same line");
    }
  }
  const auto time = row[Field::time].given() ? read_time(row[Field::time]) : default_time_;
  if (!time) return false;
  event.time = *time;

  if (const Cell& cell = row[Field::weight]; cell.given()) {
    double& weight = event.details.weight;
    if (!read_finite(cell, weight) || weight < least_weight || weight > most_weight) {
      return refuse(Reason::bad_weight, "weight", cell.text, "a positive number, from 1e-9 to 1e9");
    }
  }

  return true;
}

bool BatchBuilder::check_name(std::string_view field, const Cell& cell) {
  if (cell.kind != Cell::Kind::nested && cell.text.size() <= longest_name) return true;
  return refuse(Reason::bad_field, field, cell.text, "text or a number, of at most 255 bytes");
}

bool BatchBuilder::read_model(const Cell& cell) {
  const std::string_view name = cell.given() ? cell.text : mapping_.model;
  return names_[model_] == name || switch_model(cell, name);
}

bool BatchBuilder::switch_model(const Cell& cell, std::string_view name) {
  model_ = no_name;
  if (!check_name("model", cell)) return false;
  model_ = names_.intern(name);
  if (model_ >= models_.size()) models_.resize(model_ + 1);
  if (models_[model_].settings == nullptr) {
    models_[model_] = {hash(name, seed_), &settings_->of(name)};
    ++model_count_;
  }
  return true;
}

bool BatchBuilder::read_sequence(const Row& row) {
  if (!reads_sequence_ || !row[Field::seq].given() || !row[Field::source].given()) return true;
  const auto number = parse_number<std::uint64_t>(without_zero_fraction(row[Field::seq].text));
  if (!number)
    return read_model(row[Field::model]) &&
           refuse(Reason::bad_field, "seq", row[Field::seq].text, "a whole number, 0 or more");
  if (!check_name("source", row[Field::source])) return false;
  const NameId source = intern(row[Field::source].text, last_source_);
  auto& runs = batch_.runs;
  if (!runs.empty() && runs.back().source == source && runs.back().last + 1 == *number) {
    runs.back().last = *number;
  } else {
    runs.push_back({source, *number, *number});
  }
  return true;
}

bool BatchBuilder::read_prediction(Row& row, Draft& event) {
  Details& details = event.details;
  const bool has_scores = !row.scores.empty() || !layout_.score_columns.empty() || row[Field::scores].given();
  if (!read_class("predicted", row[Field::predicted], event.predicted) || (has_scores && !read_scores(row, details)))
    return false;

  if (const Cell& score = row[Field::score]; score.given() && details.score_count == 0) {
    if (!read_finite(score, event.value)) return refuse(Reason::bad_score, "score", score.text, "one finite number");
  } else if (const Cell& confidence = row[Field::confidence]; confidence.given() && details.score_count == 0) {
    event.is_confidence = true;
    if (!read_finite(confidence, event.value) || event.value < 0 || event.value > 1)
      return refuse(Reason::bad_score, "confidence", confidence.text, "a probability from 0 to 1");
    if (event.predicted == no_name)
      return refuse(Reason::missing_field, "predicted", "", "the class that `confidence` is about");
  }
  if (event.predicted == no_name && details.score_count == 0 && std::isnan(event.value)) return true;

  event.is_prediction = true;
  if (const Cell& version = row[Field::version]; version.given()) {
    if (!check_name("version", version)) return false;
    event.version = intern(version.text, last_version_);
  }
  const bool has_segments = !row.segments.empty() || !layout_.segment_columns.empty() || row[Field::segments].given();
  return !has_segments || read_segments(row, details);
}

bool BatchBuilder::read_segments(Row& row, Details& details) {
  if (const Cell& cell = row[Field::segments]; cell.given()) {
    return refuse(Reason::bad_field, "segments", cell.text, R"(an object, such as {"country":"DE"})");
  }
  for (const auto& column : layout_.segment_columns) {
    if (std::ranges::count(models_[model_].settings->segments, column.path) > 0)
      row.segments.push_back({column.path, row.cells[column.cell]});
  }
  if (row.segments.size() > 2 * most_segment_names) {
    return refuse(Reason::over_limit, "segments", std::to_string(row.segments.size()),
                  "no more than limits.segment_names");
  }
  details.segments_at = static_cast<std::uint32_t>(batch_.name_lists.size());
  for (auto segment = row.segments.begin(); segment != row.segments.end(); ++segment) {
    const auto same = [&](const NamedCell& other) { return other.name == segment->name && other.cell.given(); };
    if (!segment->cell.given() || segment->name.empty() || std::any_of(row.segments.begin(), segment, same)) continue;
    if (!check_name("segments", segment->cell) || !check_name("segments", {segment->name, Cell::Kind::text}))
      return false;
    spell_segment(scratch_, segment->name, segment->cell.text);
    batch_.name_lists.push_back(names_.intern(scratch_));
    ++details.segment_count;
  }
  return true;
}

bool BatchBuilder::read_class(std::string_view field, const Cell& cell, NameId& name) {
  if (!cell.given()) return true;
  if (cell.text.size() == 1 && (cell.text[0] | 1) == '1') {
    name = class_zero + (cell.text[0] & 1U);
    return true;
  }
  return read_class_name(field, cell, name);
}

bool BatchBuilder::read_actual(const Row& row, NameId& actual) {
  return layout_.actual_columns.empty() ? read_class("actual", row[Field::actual], actual) : read_one_hot(row, actual);
}

std::optional<Instant> BatchBuilder::read_time(const Cell& cell) {
  std::optional<Instant> time;
  if (!mapping_.time_format.empty()) {
    time = parse_time(cell.text, mapping_.time_format);
    if (!time) refuse(Reason::bad_time, "time", cell.text, "a time in the format " + shown(mapping_.time_format));
  } else {
    // In a spreadsheet, 20240304 is a date and not a moment of 1970.
    const bool compact_date = cell.kind != Cell::Kind::literal && cell.text.size() == 8 &&
                              (cell.text.starts_with("19") || cell.text.starts_with("20"));
    time = compact_date ? parse_time(cell.text, "%Y%m%d") : std::nullopt;
    if (!time) time = parse_time(cell.text);
    if (!time) {
      refuse(
          Reason::bad_time, "time", cell.text,
          is_day_month_date(cell.text)
              ? "a format that tells day from month: set time_format (--time-format), such as %d/%m/%Y or %m/%d/%Y"
              : "Unix time or ISO 8601, such as 2024-03-04T12:00:00Z; for other forms set time_format (--time-format)");
    }
  }
  return time;
}

bool BatchBuilder::read_id_text(const Cell& cell) {
  id_ = cell.kind == Cell::Kind::text ? cell.text : without_zero_fraction(cell.text);
  if (id_.empty() || (cell.kind != Cell::Kind::literal && cell.kind != Cell::Kind::nested)) return true;
  const bool integer =
      cell.kind == Cell::Kind::literal && std::ranges::all_of(id_.substr(id_[0] == '-' ? 1 : 0), is_digit);
  return integer || refuse(Reason::bad_id, "id", cell.text, "text or an integer");
}

bool BatchBuilder::read_id_parts(const Row& row) {
  joined_id_.clear();
  const Layout::Binding* missing = nullptr;
  bool any = false;
  for (const auto& part : layout_.id_columns) {
    if (!read_id_text(row.cells[part.cell])) return false;
    if (id_.empty()) missing = &part;
    any = any || !id_.empty();
    if (&part != layout_.id_columns.data()) joined_id_ += '|';
    for (const char character : id_) {
      if (character == '|' || character == '\\') joined_id_ += '\\';
      joined_id_ += character;
    }
  }
  if (any && missing != nullptr) return refuse(Reason::bad_id, "id", "", "its part " + shown(missing->path));
  id_ = any ? std::string_view{joined_id_} : "";
  return true;
}

bool BatchBuilder::read_id(const Row& row, Draft& event) {
  if (!(layout_.id_columns.empty() ? read_id_text(row[Field::id]) : read_id_parts(row))) return false;
  if (!id_.empty()) event.key = std::max<std::uint64_t>(hash(id_, models_[model_].seed), 1);
  return true;
}

}  // namespace recalld
