#include "lib/join/join.hpp"

namespace recalld {
namespace {

using Kind = Record::Kind;
using Source = Record::Source;

bool is_before(Instant first, Instant second) { return first != no_time && first < second; }

bool same_prediction(const Example& held, const Example& other) {
  const auto same_number = [](double first, double second) {
    return first == second || (std::isnan(first) && std::isnan(second));
  };
  return held.version == other.version && held.predicted == other.predicted && held.value == other.value &&
         std::ranges::equal(held.scores, other.scores, same_number);
}

}  // namespace

void Join::find(std::uint64_t key, Group& group) const {
  store_->for_each(key, [&](Ref ref) {
    if (store_->owner(ref) == &ring_ && group.size < group.refs.size()) group.refs[group.size++] = ref;
  });
  if (group.size > 1) sort(group);
}

void Join::sort(Group& group) const {
  // The index has no order that would survive a restart.
  const auto order = [&](Ref ref) {
    const Record& record = store_->record(ref);
    Example example;
    ring_.read(ref, example);
    return std::tuple{record.kind, std::uint64_t{record.version}, std::uint64_t{record.arrival}, example.value,
                      std::uint64_t{record.predicted}};
  };
  std::ranges::sort(std::span{group.refs.data(), group.size}, {}, order);
}

Example Join::example_at(Ref ref) const {
  const Record& record = store_->record(ref);
  Example example;
  ring_.read(ref, example);
  example.key = record.key;
  if (record.has_extras) example.weight *= ring_.label_weight(ref);
  if (record.level > 0) example.weight /= ratio_at(record.level);
  example.weight = std::min(example.weight, 1e15);
  example.actual = record.label();
  example.predicted = record.predicted;
  example.positive = rules_.positive;
  example.measure = record.measure;
  example.score_type = rules_.score_type;
  example.version = record.version;
  example.predicted_at = record.time;
  example.time = std::max<Instant>(record.label_time, record.pinned ? no_time : record.time + rules_.settle);
  return example;
}

bool Join::within_reach(Instant first, Instant second) const {
  return !rules_.reach || first == no_time || second == no_time || std::abs(first - second) <= *rules_.reach;
}

Ref Join::append(const Example& example, Kind kind) {
  const Ref ref = ring_.append(example);
  Record& record = store_->record(ref);
  record.time = example.predicted_at;
  record.predicted = example.predicted;
  record.version = example.version;
  record.measure = example.measure;
  record.kind = kind;
  record.level = level_;
  record.arrival = static_cast<std::uint64_t>(clock_->uptime / Record::tick) & Record::tick_mask;
  if (kind == Kind::prediction) ++by_version_[example.version];
  return ref;
}

void Join::remove(Ref ref) {
  const Record& record = store_->record(ref);
  account(record, -1);
  if (record.is_prediction()) --by_version_[record.version];
  ring_.remove(ref);
}

void Join::clear() {
  ring_.for_each([this](Ref ref) { remove(ref); });
}

void Join::pair_up(const Group& group, bool add) {
  if (group.size < 2) return;
  for (const Ref own : group) {
    const Record& record = store_->record(own);
    std::optional<VersionId> last_rival;
    for (const Ref other : group) {
      const Record& rival = store_->record(other);
      if (!record.counted() || !rival.counted() || rival.version == record.version || last_rival == rival.version)
        continue;
      last_rival = rival.version;
      if (rival.actual == record.actual) sink_->pair(example_at(own), example_at(other), add);
    }
  }
}

void Join::note_match(const Record& record) {
  ++counts_[JoinResult::matched];
  if (record.label_time == no_time || record.time == no_time) return;
  const Millis delay = std::max<Millis>(0, record.label_time - record.time);
  std::size_t bucket = 0;
  while (bucket < JoinCounts::delay_bounds.size() && delay > JoinCounts::delay_bounds[bucket]) ++bucket;
  ++counts_.delays[bucket];
  counts_.delay_seconds += to_seconds(delay);
}

void Join::attach(Ref ref, const Label& label, Source source) {
  Record& record = store_->record(ref);
  account(record, -1);
  record.actual = label.actual;
  record.label_time = label.time;
  record.source = source;
  record.pinned = false;
  record.settled = record.settled || is_due(record.time);
  if (label.weight != 1 || record.has_extras) ring_.set_label_weight(ref, label.weight);
  account(record, 1);
  if (!record.is_prediction()) return;
  const Example example = example_at(ref);
  if (record.settled) record.hint = sink_->count(example);
  if (source != Source::default_actual && example.actual != example.predicted) sink_->missed(example);
}

JoinResult Join::relabel(Ref ref, const Label& label, Source source) {
  Record& record = store_->record(ref);
  if (!record.labelled()) {
    lag_.labelled(record.predicted, record.age(*clock_));
    attach(ref, label, source);
    note_match(record);
    return JoinResult::matched;
  }
  const bool defaulted = record.source == Source::default_actual;
  if (record.actual == label.actual && ring_.label_weight(ref) == label.weight) {
    account(record, -1);
    if (record.source != Source::outcome) record.source = source;
    account(record, 1);
    return defaulted ? JoinResult::confirmed : JoinResult::duplicate;
  }
  if (!defaulted && is_before(label.time, record.label_time)) return JoinResult::superseded;
  if (record.counted()) sink_->retract(example_at(ref), record.hint);
  attach(ref, label, source);
  return JoinResult::corrected;
}

void Join::add_outcome(std::uint64_t key, const Label& label) {
  Group group;
  find(key, group);
  // A line has one result: the most telling of those for its predictions.
  const auto rank = [](JoinResult result) {
    return result == JoinResult::corrected
               ? 3
               : (result == JoinResult::matched ? 2 : (result == JoinResult::duplicate ? 0 : 1));
  };
  const auto changes = [&](Ref ref) {
    const Record& record = store_->record(ref);
    return !record.labelled() || record.actual != label.actual || ring_.label_weight(ref) != label.weight;
  };
  const bool moves_pairs = group.size > 1 && std::ranges::any_of(group, changes);
  if (moves_pairs) pair_up(group, false);
  std::optional<JoinResult> result;
  for (const Ref ref : group) {
    const Record& record = store_->record(ref);
    if (record.is_prediction() && !within_reach(record.time, label.time)) continue;
    const JoinResult one = relabel(ref, label, Source::outcome);
    if (!result || rank(one) > rank(*result)) result = one;
  }
  if (moves_pairs) pair_up(group, true);

  if (result) {
    if (result != JoinResult::matched) ++counts_[*result];
  } else if (!sampled(key, sample_ratio())) {
    ++counts_[JoinResult::shed];
  } else {
    const Ref ref = append({{key}}, Kind::outcome);
    store_->record(ref).passed = true;
    account(store_->record(ref), 1);
    attach(ref, label, Source::outcome);
  }
}

std::optional<std::pair<Join::Label, Ref>> Join::outcome_of(Group& group, Instant time) {
  for (std::size_t index = group.size; index-- > 0;) {
    const Ref ref = group.refs[index];
    const Record& record = store_->record(ref);
    if (record.source != Source::outcome || !within_reach(time, record.label_time)) continue;
    if (record.kind != Kind::outcome || sink_->admits(record.actual)) {
      return std::pair{Label{static_cast<ClassId>(record.actual), record.label_time, ring_.label_weight(ref)}, ref};
    }
    remove(ref);
    group.refs[index] = group.refs[--group.size];
  }
  return std::nullopt;
}

void Join::count_at_once(const Example& example) {
  sink_->count(example);
  if (example.actual != example.predicted) sink_->missed(example);
  lag_.predicted(example.predicted);
  lag_.labelled(example.predicted, 0);
}

Join::Arrival Join::add_prediction(const Example& prediction, bool has_id) {
  const bool labelled = prediction.actual != no_class;
  Group group;
  if (has_id) find(prediction.key, group);
  std::size_t predictions = 0;
  for (const Ref ref : group) {
    if (!store_->record(ref).is_prediction()) continue;
    ++predictions;
    if (!same_prediction(example_at(ref), prediction)) continue;
    pair_up(group, false);
    const JoinResult result =
        labelled ? relabel(ref, {prediction.actual, prediction.predicted_at}, Source::own_line) : JoinResult::duplicate;
    pair_up(group, true);
    if (result != JoinResult::matched) ++counts_[result];
    return Arrival::duplicate;
  }
  if (predictions >= rules_.predictions_per_id) return Arrival::too_many;

  const bool complete = labelled && is_due(prediction.predicted_at);
  const bool outside = level_ > 0 && !sampled(prediction.key, sample_ratio());
  if (!has_id || (outside && group.size == 0)) {
    // It is kept only if it has to wait: to settle, or for its turn behind earlier predictions.
    const bool by_time = rules_.offline && prediction.predicted_at != no_time;
    const bool in_turn = !by_time && !ring_.at(Ring::Cursor::pass);
    if (!labelled && !has_id && (in_turn || !rules_.periods)) {
      sink_->pass(prediction);
      return Arrival::fresh;
    }
    if (complete && (in_turn || outside || (by_time && !rules_.periods))) {
      Example example = prediction;
      example.time += rules_.settle;
      count_at_once(example);
      const Verdict verdict{example.predicted_at, example.version, example.actual, example.predicted};
      if (in_turn) {
        sink_->test(verdict);
      } else if (by_time && verdict.actual != no_class &&
                 (!rules_.tests_positive_only || verdict.actual == rules_.positive)) {
        verdicts_.push_back(verdict);
      }
      if (in_turn || by_time) sink_->pass(example);
      return Arrival::fresh;
    }
    if (outside) {
      ++counts_[JoinResult::shed];
      return Arrival::fresh;
    }
    if (!labelled) {
      // Held for its period alone, so it does not wait.
      account(store_->record(append(prediction, Kind::idle)), 1);
      return Arrival::fresh;
    }
  }
  insert_prediction(prediction, group);
  return Arrival::fresh;
}

void Join::insert_prediction(const Example& prediction, Group& group) {
  const Instant time = prediction.predicted_at;
  const bool labelled = prediction.actual != no_class;
  const auto outcome = outcome_of(group, time);
  const bool takes_outcome =
      outcome && (!labelled || is_before(time, outcome->first.time) || outcome->first.actual == prediction.actual);
  if (!outcome && !labelled && level_ > 0 && !sampled(prediction.key, sample_ratio())) {
    ++counts_[JoinResult::shed];
    return;
  }

  const Ref ref = append(prediction, Kind::prediction);
  Record& record = store_->record(ref);
  record.settled = is_due(time) && rules_.default_actual == no_class;
  if (outcome) record.level = store_->record(outcome->second).level;
  if (labelled && is_due(time)) record.level = 0;
  account(record, 1);
  lag_.predicted(prediction.predicted);
  if (!record.settled && time < latest_ - std::min(rules_.settle / 1024, minute)) {
    stragglers_.emplace_back(time, prediction.key);
    std::ranges::push_heap(stragglers_, std::greater{});
  }
  latest_ = std::max(latest_, time);
  if (!outcome && !labelled) return;

  pair_up(group, false);
  lag_.labelled(prediction.predicted, 0);
  if (takes_outcome) {
    attach(ref, outcome->first, Source::outcome);
    note_match(store_->record(ref));
  } else {
    attach(ref, {prediction.actual, time}, Source::own_line);
  }
  group.size = std::min(group.size + 1, group.refs.size());
  group.refs[group.size - 1] = ref;
  pair_up(group, true);

  if (!outcome || store_->record(outcome->second).kind != Kind::outcome) return;
  Record& early = store_->record(outcome->second);
  if (early.level > 0 && early.age(*clock_) > second) early_outcome_at_ = clock_->uptime;
  if (takes_outcome) {
    remove(outcome->second);
  } else {
    account(early, -1);
    early.kind = Kind::idle;
    account(early, 1);
  }
}

}  // namespace recalld
