#include "lib/event/event_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace recalld {
namespace {

/// Appends the members of a JSON object.
class Members {
 public:
  explicit Members(std::string& line) : line_(&line) {}

  void text(std::string_view name, std::string_view value) {
    if (value.empty()) return;
    key(name);
    quote(value);
  }
  void number(std::string_view name, double value) {
    key(name);
    fmt::format_to(std::back_inserter(*line_), "{}", value);
  }
  void key(std::string_view name) {
    if (line_->back() != '{') *line_ += ',';
    quote(name);
    *line_ += ':';
  }

 private:
  void quote(std::string_view text) {
    *line_ += '"';
    for (const char character : text) {
      if (character == '"' || character == '\\' || static_cast<unsigned char>(character) < ' ') {
        *line_ += fmt::format("\\u{:04x}", static_cast<int>(character));
      } else {
        *line_ += character;
      }
    }
    *line_ += '"';
  }

  std::string* line_;
};

using NamedScores = std::vector<std::pair<std::string, double>>;

/// With two classes, the positive one is last.
NamedScores named_scores(const BatchBuilder& builder, const Event& event, const Details& details,
                         const ModelSettings& settings) {
  const Batch& batch = builder.batch();
  const auto& classes = settings.classes;
  NamedScores scores;
  for (std::size_t index = 0; index < details.score_count; ++index) {
    std::string name = classes.size() == details.score_count ? classes[index] : std::to_string(index);
    if (details.form != ScoreForm::by_position) name = builder.name(batch.name_lists[details.score_names_at + index]);
    scores.emplace_back(std::move(name), batch.scores[details.scores_at + index]);
  }
  const std::string& positive = settings.positive.empty() && classes.size() == 2 ? classes[1] : settings.positive;
  const bool lone_score =
      event.is_confidence == 0 && event.value >= 0 && event.value <= 1 && settings.score_type == ScoreType::probability;
  if (lone_score && classes.size() == 2)
    scores = {{classes[classes[0] == positive ? 1 : 0], 1 - event.value}, {positive, event.value}};
  if (scores.size() == 2 && positive.empty() && details.form == ScoreForm::ranked_list) std::ranges::sort(scores);
  if (scores.size() == 2 && scores[0].first == (positive.empty() && scores[1].first == "0" ? "1" : positive))
    std::swap(scores[0], scores[1]);
  return scores;
}

std::string_view decision(const Event& event, const NamedScores& scores, const ModelSettings& settings) {
  if (!settings.threshold || settings.score_type == ScoreType::logit) return "";
  if (scores.size() == 2) return scores[scores[1].second >= *settings.threshold ? 1 : 0].first;
  if (std::isnan(event.value) || !settings.classes.empty()) return "";
  return event.value >= *settings.threshold ? "1" : "0";
}

}  // namespace

void write_last_event(const BatchBuilder& builder, const Settings& settings, std::string& line) {
  const Batch& batch = builder.batch();
  const Event& event = batch.events.back();
  const Details details = event.has_details != 0 ? batch.details.back() : Details{};
  const std::string& model = builder.name(event.model);
  const NamedScores scores = named_scores(builder, event, details, settings.of(model));

  line.assign(1, '{');
  Members members{line};
  if (model != Mapping{}.model) members.text("model", model);
  members.text("id", batch.id_of(batch.events.size() - 1));
  members.text("version", builder.name(event.version));
  members.text("predicted", event.predicted != no_name ? builder.name(event.predicted)
                                                       : decision(event, scores, settings.of(model)));
  members.text("actual", builder.name(event.actual));
  if (event.time != no_time) members.text("time", format_time(event.time));
  if (details.weight != 1) members.number("weight", details.weight);
  if (!scores.empty()) {
    // Scores by position stay so where no class is named here: the daemon may have names for them.
    const bool listed = details.form == ScoreForm::by_position && settings.of(model).classes.empty();
    members.key("scores");
    line += listed ? '[' : '{';
    for (const auto& [name, score] : scores)
      listed ? void(line += fmt::format("{}{}", line.back() == '[' ? "" : ",", score)) : members.number(name, score);
    line += listed ? ']' : '}';
  } else if (!std::isnan(event.value)) {
    members.number(event.is_confidence != 0 ? "confidence" : "score", event.value);
  }
  if (details.segment_count > 0) {
    members.key("segments");
    line += '{';
    for (const NameId entry : std::span{batch.name_lists}.subspan(details.segments_at, details.segment_count)) {
      const auto [name, value] = segment_parts(builder.name(entry));
      members.text(name, value);
    }
    line += '}';
  }
  line += '}';
}

}  // namespace recalld
