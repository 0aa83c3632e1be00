// A prediction's way into a join.

#include "lib/join/join.hpp"

namespace recalld {
namespace {

using Kind = Record::Kind;
using Source = Record::Source;

bool same_prediction(const Example& held, const Example& other) {
  const auto same_number = [](double first, double second) {
    return first == second || (std::isnan(first) && std::isnan(second));
  };
  return held.version == other.version && held.predicted == other.predicted && held.value == other.value &&
         std::ranges::equal(held.scores, other.scores, same_number);
}

}  // namespace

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
  Group group;
  if (has_id) find(prediction.key, group);
  std::size_t predictions = 0;
  for (const Ref ref : group) {
    if (!store_->record(ref).is_prediction()) continue;
    ++predictions;
    if (!same_prediction(example_at(ref), prediction)) continue;
    repeat_prediction(prediction, ref, group);
    return Arrival::duplicate;
  }
  if (predictions >= rules_.predictions_per_id) return Arrival::too_many;

  const bool may_meet_outcome = has_id && (group.size > 0 || in_sample(prediction.key));
  if (may_meet_outcome || !pass_through(prediction, has_id)) insert_prediction(prediction, group);
  return Arrival::fresh;
}

void Join::repeat_prediction(const Example& prediction, Ref ref, const Group& group) {
  JoinResult result = JoinResult::duplicate;
  if (prediction.actual != no_class) {
    const Label label{prediction.actual, prediction.predicted_at};
    const bool moves_pairs = is_changed_by(ref, label);
    if (moves_pairs) pair_up(group, false);
    result = relabel(ref, label, Source::own_line);
    if (moves_pairs) pair_up(group, true);
  }
  if (result != JoinResult::matched) ++counts_[result];
}

bool Join::pass_through(const Example& prediction, bool has_id) {
  const bool labelled = prediction.actual != no_class;
  const bool outside = !in_sample(prediction.key);
  const bool by_time = rules_.offline && prediction.predicted_at != no_time;
  const bool in_turn = !by_time && !ring_.at(Ring::Cursor::pass);
  if (!labelled && !has_id && (in_turn || !rules_.periods)) {
    sink_->pass(prediction);
  } else if (labelled && is_due(prediction.predicted_at) && (in_turn || outside || (by_time && !rules_.periods))) {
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
  } else if (outside) {
    ++counts_[JoinResult::shed];
  } else if (!labelled) {
    // Held for its period alone, so it does not wait.
    account(store_->record(append(prediction, Kind::idle)), 1);
  } else {
    return false;
  }
  return true;
}

void Join::insert_prediction(const Example& prediction, Group& group) {
  const Instant time = prediction.predicted_at;
  const bool labelled = prediction.actual != no_class;
  const auto outcome = outcome_of(group, time);
  const bool takes_outcome =
      outcome && (!labelled || is_before(time, outcome->first.time) || outcome->first.actual == prediction.actual);
  if (!outcome && !labelled && !in_sample(prediction.key)) {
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
