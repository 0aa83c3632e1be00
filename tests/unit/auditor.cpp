#include "tests/unit/auditor.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace recalld {

Auditor::Events Auditor::events_of(int id) {
  Events events;
  for (Held& event : held_) {
    if (event.id == id) events.push_back(&event);
  }
  std::ranges::stable_sort(events, {}, [](const Held* event) {
    return std::pair{event->time, event->stated_time ? (event->is_outcome ? 1 : -1) : 0};
  });
  return events;
}

bool Auditor::reaches(const Held& outcome, const Held& prediction) const {
  Millis delay = outcome.time - prediction.time;
  for (const Downtime& down : downtimes_) {
    const Millis overlap = std::min(outcome.time, down.start + down.length) - std::max(prediction.time, down.start);
    if (!outcome.stated_time && overlap > 0) delay -= overlap;
  }
  return !settings_.default_actual || delay <= settings_.wait;
}

bool Auditor::is_rescored(const Events& events, std::size_t place) {
  std::size_t end = place + 1;
  while (end < events.size() && events[end]->stated_time && !events[end]->is_outcome &&
         events[end]->time == events[place]->time) {
    ++end;
  }
  for (std::size_t after = 0; after < end; ++after) {
    if (events[after]->follows_forgotten) return true;
    bool outcome_between = false;
    for (std::size_t before = after; !events[after]->is_outcome && before-- > 0;) {
      outcome_between = outcome_between || events[before]->is_outcome;
      if (outcome_between && !events[before]->is_outcome && events[before]->version == events[after]->version)
        return true;
    }
  }
  return false;
}

std::optional<std::size_t> Auditor::outcome_of(const Events& events, std::size_t place) const {
  const Held& prediction = *events[place];
  const std::optional<int> own = prediction.actual;
  std::size_t next = place + 1;
  bool latest_of_version = true;
  for (; next < events.size() && !events[next]->is_outcome; ++next)
    latest_of_version = latest_of_version && events[next]->version != prediction.version;

  std::optional<std::size_t> found;
  if (next == events.size()) {
    for (std::size_t before = 0; before < place; ++before) {
      if (events[before]->is_outcome) found = before;
    }
    return own || is_rescored(events, place) ? std::nullopt : found;
  }
  for (; next < events.size() && events[next]->is_outcome; ++next) {
    if (reaches(*events[next], prediction)) found = next;
  }
  const bool corrects = found && latest_of_version && (events[*found]->actual != own || events[*found]->weight != 1);
  return !own || corrects ? found : std::nullopt;
}

std::optional<Auditor::Label> Auditor::label_of(const Events& events, std::size_t place) const {
  const Held& prediction = *events[place];
  const auto found = outcome_of(events, place);
  if (!found && prediction.kept) return prediction.kept;
  if (!found) return prediction.actual ? std::optional{Label{*prediction.actual, 1, prediction.time}} : std::nullopt;

  // Outcomes that only repeat the label leave its time as it is.
  std::size_t first = *found;
  while (first > 0 && events[first - 1]->is_outcome && events[first - 1]->actual == events[first]->actual &&
         events[first - 1]->weight == events[first]->weight) {
    --first;
  }
  Label label{*events[first]->actual, events[first]->weight, events[first]->time};
  for (std::size_t other = std::min(place, *found) + 1; other < std::max(place, *found); ++other) {
    if (!events[other]->is_outcome && events[other]->version == prediction.version && outcome_of(events, other))
      ++label.repeat;
  }
  return label;
}

void Auditor::set_label(Held& prediction, std::optional<Label> label) const {
  if (!label && prediction.label && prediction.label->is_default) return;
  if (!label && prediction.label && prediction.settled && settings_.default_actual)
    label = {*settings_.default_actual, 1, prediction.time, 1, true};
  if (label == prediction.label) return;
  prediction.label = label;
  prediction.settled = prediction.settled || is_due(prediction);
  const auto before = std::exchange(prediction.counted, std::nullopt);
  if (!label || !prediction.settled) return;
  Instant time = prediction.time + settings_.settle;
  if (!settings_.default_actual) time = std::max(time, label->time);
  if (settings_.default_actual && before) time = before->time;
  prediction.counted = {prediction.version, prediction.score,    label->actual, prediction.weight * label->weight,
                        label->repeat,      std::min(time, now_)};
}

void Auditor::settle(Held& prediction) const {
  if (prediction.settled) return;
  prediction.settled = true;
  auto label = std::exchange(prediction.label, std::nullopt);
  if (!label && settings_.default_actual) label = {*settings_.default_actual, 1, prediction.time, 1, true};
  set_label(prediction, label);
}

void Auditor::add(const AuditEvent& event) {
  const auto is_duplicate = [&](const Held* other) {
    return !event.is_outcome && !other->is_outcome && other->version == event.version && other->score == event.score &&
           (!other->stated_time || !event.stated_time || other->stated_time == event.stated_time);
  };
  if (std::ranges::any_of(events_of(event.id), is_duplicate)) return;
  Held& held = held_.emplace_back(Held{event, event.stated_time.value_or(now_), uptime_});
  held.settled = is_due(held) && !settings_.default_actual;
  if (!event.is_outcome) ++made_[event.version];

  const Events events = events_of(event.id);
  const auto place = std::ranges::find(events, &held);
  const auto says = [](const Held& one) {
    return std::tuple{one.is_outcome, one.actual, one.weight, one.time, one.stated_time};
  };
  if (event.is_outcome && place != events.begin() && says(*place[-1]) == says(held)) {
    held_.pop_back();
    return;
  }
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (!events[index]->is_outcome) set_label(*events[index], label_of(events, index));
    if (!events[index]->is_outcome && outcome_of(events, index)) events[index]->kept.reset();
  }
}

void Auditor::forget(Held& prediction) {
  const Events events = events_of(prediction.id);
  const auto place = static_cast<std::size_t>(std::ranges::find(events, &prediction) - events.begin());
  std::size_t start = place;
  while (start > 0 && !events[start - 1]->is_outcome) --start;
  std::set<const Held*> leaving{events.begin(), events.begin() + static_cast<std::ptrdiff_t>(start)};
  leaving.insert(&prediction);
  for (std::size_t index = start; index < place; ++index) {
    if (events[index]->counted) leaving.insert(events[index]);
  }
  const bool round_is_gone = leaving.size() == place + 1;
  for (std::size_t rest = place + 1; round_is_gone && rest < events.size() && events[rest]->is_outcome; ++rest) {
    std::size_t next = rest;
    while (next < events.size() && events[next]->is_outcome) ++next;
    const bool repeats = events[rest - 1]->is_outcome && events[rest - 1]->actual == events[rest]->actual &&
                         events[rest - 1]->weight == events[rest]->weight;
    const bool of_use =
        repeats || reaches(*events[rest], prediction) || (next < events.size() && !is_rescored(events, next));
    if (of_use || uptime_ - events[rest]->arrival >= settings_.wait) leaving.insert(events[rest]);
  }

  for (std::size_t index = start; index < events.size(); ++index) {
    Held& other = *events[index];
    if (other.is_outcome) continue;
    if (const auto found = outcome_of(events, index); found && *found < index) other.kept = other.label;
  }
  std::vector<bool> rescored;
  rescored.reserve(events.size());
  for (std::size_t index = 0; index < events.size(); ++index)
    rescored.push_back(!events[index]->is_outcome && (is_rescored(events, index) || index > place));
  for (std::size_t index = 0; index < events.size(); ++index) events[index]->follows_forgotten = rescored[index];

  held_.remove_if([&](Held& event) {
    if (!leaving.contains(&event)) return false;
    if (!event.is_outcome) settle(event);
    if (event.counted) final_.push_back(*event.counted);
    return true;
  });
}

void Auditor::pass(Millis time) {
  now_ += time;
  uptime_ += time;
  const bool holding = std::ranges::any_of(downtimes_, [&](const auto& downtime) {
    return uptime_ - downtime.uptime < std::min(downtime.length, settings_.settle);
  });
  for (Held& event : held_) {
    if (!event.is_outcome && !holding && is_due(event)) settle(event);
  }
  for (auto event = held_.begin(); event != held_.end() && uptime_ - event->arrival >= settings_.wait;) {
    if (!event->is_outcome) {
      if (holding && !event->settled) break;
      forget(*event);
      event = held_.begin();
    } else {
      event = std::ranges::all_of(events_of(event->id), &Held::is_outcome) ? held_.erase(event) : std::next(event);
    }
  }
}

void Auditor::be_down_for(Millis time) {
  downtimes_.push_back({now_, time, uptime_});
  now_ += time;
}

void Auditor::configure(const AuditSettings& settings) {
  const bool retimed = settings.settle != settings_.settle || settings.default_actual != settings_.default_actual;
  settings_ = settings;
  for (Held& event : held_) event.settled = event.settled && (!retimed || event.counted);
}

std::vector<AuditExample> Auditor::examples() const {
  std::vector<AuditExample> all = final_;
  for (const Held& event : held_) {
    if (event.counted) all.push_back(*event.counted);
  }
  return all;
}

int Auditor::waiting_predictions() const {
  return static_cast<int>(
      std::ranges::count_if(held_, [](const Held& event) { return !event.is_outcome && !event.label; }));
}

}  // namespace recalld
