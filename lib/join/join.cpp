#include "lib/join/join.hpp"

#include "lib/base/bytes.hpp"

namespace recalld {
namespace {

using Kind = Record::Kind;
using Source = Record::Source;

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

void Join::forget() {
  ring_.for_each([this](Ref ref) { ring_.remove(ref); });
}

void Join::check(const std::function<bool(std::size_t)>& has_version, std::size_t classes) {
  by_version_ = {};
  counts_.waiting_predictions = counts_.waiting_outcomes = needed_ = unpassed_ = 0;
  ring_.for_each([&](Ref ref) {
    const Record& record = store_->record(ref);
    require((!record.labelled() || record.actual < classes) &&
                (record.predicted == no_class || record.predicted < classes) &&
                (record.is_prediction() ? has_version(record.version) : record.passed),
            "a record of the join is not one that an event can give");
    by_version_[record.version] += record.is_prediction() ? 1 : 0;
    account(record, 1);
  });
  require(level_ <= last_level && thinning_ <= most_thinning && is_plausible(early_outcome_at_.value_or(0)) &&
              is_plausible(latest_) && std::ranges::all_of(stragglers_, is_plausible, &Straggler::first),
          "the join's sample or times are out of range");
  lag_.check();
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
  for (const auto& leap : clock_->leaps) {
    if (clock_->doubts(leap) && record.time <= leap.middle && record.label_time > leap.middle) return;
  }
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

bool Join::is_changed_by(Ref ref, const Label& label) const {
  const Record& record = store_->record(ref);
  if (!record.labelled()) return true;
  const bool superseded = record.source != Source::default_actual && is_before(label.time, record.label_time);
  return !superseded && !has_label(ref, label);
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
  if (has_label(ref, label)) {
    account(record, -1);
    if (record.source != Source::outcome) record.source = source;
    account(record, 1);
    return defaulted ? JoinResult::confirmed : JoinResult::duplicate;
  }
  if (!is_changed_by(ref, label)) return JoinResult::superseded;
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
  const auto changes = [&](Ref ref) { return is_changed_by(ref, label); };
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
  } else if (!in_sample(key)) {
    ++counts_[JoinResult::shed];
  } else {
    const Ref ref = append({{key}}, Kind::outcome);
    store_->record(ref).passed = true;
    account(store_->record(ref), 1);
    attach(ref, label, Source::outcome);
  }
}

}  // namespace recalld
