#include "lib/window/windows.hpp"

namespace recalld {

SteppedWindow::SteppedWindow(const WindowSpec& spec, Instant since)
    : length_(spec.size), step_(std::max<Millis>(1, spec.size / 60)), since_(since) {}

Instant SteppedWindow::step_start(Instant time) const {
  if (length_ == 0) return no_time;
  // Steps that moved with the clock are off the grid.
  const auto later = steps_.upper_bound(time);
  const bool found = later != steps_.begin() && std::prev(later)->first > time - step_;
  return found ? std::prev(later)->first : floor_to(time, step_);
}

Instant SteppedWindow::step_end(Instant time) const {
  if (length_ == 0) return end_of_time;
  const auto later = steps_.upper_bound(time);
  return std::min(step_start(time) + step_, later == steps_.end() ? end_of_time : later->first);
}

bool SteppedWindow::keeps(Instant start, const Clock& clock) const {
  // Any of the leaps may be wrong, and each choice of them gives a time that it may really be.
  for (unsigned wrong = 0; wrong < 1U << clock.leaps.size(); ++wrong) {
    Instant now = clock.now;
    for (std::size_t index = 0; index < clock.leaps.size(); ++index)
      now -= ((wrong >> index) & 1U) != 0 ? clock.leaps[index].size : 0;
    if (is_current(start, now)) return true;
  }
  return false;
}

Summary& SteppedWindow::Step::unpack() {
  if (!live) live.emplace(packed ? Summary::unpack(*packed) : Summary{});
  packed.reset();
  return live->write();
}

Summary& SteppedWindow::at(Instant time) { return steps_[step_start(time)].unpack(); }

void SteppedWindow::age(const Clock& clock) {
  std::erase_if(steps_, [&](const auto& step) { return !keeps(step.first, clock); });
  if (steps_.empty()) frozen_.reset();
  const Instant current = step_start(clock.now);
  for (auto& [start, step] : steps_) {
    if (!step.live || start == current) continue;
    step.packed = std::make_shared<const std::string>((*step.live)->pack(bins::step));
    step.live.reset();
  }
}

void SteppedWindow::shift(const ClockShift& shift, Instant now) {
  since_ = std::min(shift.moved(since_), now + 1);
  if (length_ == 0) return;
  for (auto& [start, step] : std::exchange(steps_, {})) {
    if (start > now - shift.by) break;  // Not begun, so empty.
    // A step moves if any of its times do, unless it began before the clock went wrong.
    const bool moves = start >= shift.earliest && start + step_ > shift.after;
    const Instant place = moves ? std::max(start + shift.by, shift.earliest) : std::min(start, now);
    if (const auto taken = steps_.find(place); taken != steps_.end()) {
      taken->second.unpack().merge(step.unpack());
    } else {
      steps_.emplace(place, std::move(step));
    }
  }
  return_to_grid();
}

void SteppedWindow::return_to_grid() {
  for (auto step = steps_.begin(); step != steps_.end(); ++step) {
    const Instant end = step->first + step_;
    const auto ends_by = [&](Instant time) {
      return std::next(step) != steps_.end() && std::next(step)->first <= time;
    };
    if (floor_to(end, step_) == end || ends_by(end)) continue;
    step = steps_.try_emplace(end).first;
    step->second.unpack();
    if (const Instant line = floor_to(end, step_) + step_; !ends_by(line)) steps_[line].unpack();
  }
}

void SteppedWindow::check() const {
  require(length_ >= 0 && is_plausible(length_) && step_ == std::max<Millis>(1, length_ / 60) &&
              std::ranges::all_of(steps_, [](const auto& step) { return is_plausible(step.first); }),
          "a window's steps are out of range");
}

void SteppedWindow::fill(WindowView& view, Instant now, Task task) const {
  std::vector<FrozenSteps::Step> packed;
  for (const auto& [start, step] : steps_) {
    if (!is_current(start, now)) continue;
    if (step.live) {
      view.live.emplace_back(start, step.live->lend());
    } else {
      packed.emplace_back(start, step.packed);
    }
  }
  view.frozen = frozen_ = FrozenSteps::of(packed, step_, task, frozen_);
}

Windows::Windows(Subject subject, const std::vector<WindowSpec>& specs, const Clock& clock) : subject_(subject) {
  set_windows(specs, no_time);
  reopen(clock);
}

void Windows::set_windows(const std::vector<WindowSpec>& specs, Instant since) {
  std::vector<SteppedWindow> kept;
  std::int64_t longest_count = 0;
  for (const WindowSpec& spec : specs) {
    if (spec.kind == WindowSpec::Kind::count) {
      longest_count = std::max(longest_count, spec.size);
    } else if (std::ranges::count(kept, spec.size, &SteppedWindow::length) == 0) {
      const auto old = std::ranges::find(stepped_, spec.size, &SteppedWindow::length);
      kept.push_back(old == stepped_.end() ? SteppedWindow{spec, since} : std::move(*old));
    }
  }
  stepped_ = std::move(kept);
  if (longest_count == 0) recent_ = {};
  recent_.write().set_capacity(static_cast<std::size_t>(longest_count));
}

void Windows::reconfigure(const std::vector<WindowSpec>& specs, const Clock& clock) {
  close_open();
  set_windows(specs, latest_ + 1);
  reopen(clock);
}

void Windows::adjust(const Example& example, double sign, const Clock& clock) {
  if (stepped_.empty() || example.time < since_) return;
  latest_ = std::max(latest_, example.time);
  if (example.time >= open_from_ && example.time < open_until_) [[likely]] {
    open_.write().add(example, subject_, sign);
    open_used_ = true;
    return;
  }
  steps_used_ = true;
  for (SteppedWindow& window : stepped_) {
    if (window.holds(example.time, clock)) window.at(example.time).add(example, subject_, sign);
  }
}

void Windows::add(const Example& example, const Clock& clock) {
  adjust(example, 1, clock);
  if (recent_->capacity() > 0 && example.time >= since_) recent_.write().add(example);
}

void Windows::remove(const Example& example, const Clock& clock) {
  adjust(example, -1, clock);
  if (recent_->capacity() > 0) recent_.write().remove(example);
}

void Windows::replace(const Example& old, const Example& example, const Clock& clock) {
  adjust(old, -1, clock);
  adjust(example, 1, clock);
  if (recent_->capacity() > 0) recent_.write().replace(old, example);
}

void Windows::close_open() {
  if (!std::exchange(open_used_, false)) return;
  for (SteppedWindow& window : stepped_) window.at(open_from_).merge(*open_);
  open_ = {};
}

void Windows::reopen(const Clock& clock) {
  latest_ = std::min(latest_, clock.now);
  open_from_ = latest_ + 1;
  open_until_ = end_of_time;
  steps_used_ = false;
  for (SteppedWindow& window : stepped_) {
    window.age(clock);
    open_from_ = std::max(open_from_, window.step_start(clock.now));
    open_until_ = std::min(open_until_, window.step_end(clock.now));
  }
}

void Windows::shift(const ClockShift& shift, const Clock& clock) {
  close_open();
  for (SteppedWindow& window : stepped_) window.shift(shift, clock.now);
  since_ = std::min(shift.moved(since_), clock.now + 1);
  // Whatever was added up to now must be found in the steps again.
  latest_ = clock.now;
  reopen(clock);
}

void Windows::check(const std::vector<WindowSpec>& specs) const {
  for (const SteppedWindow& window : stepped_) window.check();
  recent_->check();
  const auto is_kept = [this](const WindowSpec& spec) {
    return spec.kind == WindowSpec::Kind::count || std::ranges::count(stepped_, spec.size, &SteppedWindow::length) > 0;
  };
  require(std::ranges::all_of(specs, is_kept) && is_plausible(latest_) && is_plausible(open_from_),
          "a version's windows are not those of its settings");
}

bool Windows::age(const Clock& clock) {
  if (clock.now >= open_from_ - 1 && clock.now < open_until_) return false;
  const bool used = open_used_ || steps_used_;
  close_open();
  reopen(clock);
  return used;
}

WindowView Windows::view(const WindowSpec& spec, Instant now, Task task) const {
  WindowView view{spec, subject_};
  if (spec.kind == WindowSpec::Kind::count) {
    view.recent = recent_.lend();
    return view;
  }
  const SteppedWindow& window = *std::ranges::find(stepped_, spec.size, &SteppedWindow::length);
  window.fill(view, now, task);
  const Instant open_step = window.step_start(open_from_);
  if (open_used_ && window.is_current(open_step, now)) view.live.emplace_back(open_step, open_.lend());
  return view;
}

}  // namespace recalld
