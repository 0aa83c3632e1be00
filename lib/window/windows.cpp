#include "lib/window/windows.hpp"

namespace recalld {

SteppedWindow::SteppedWindow(const WindowSpec& spec, Instant since)
    : length_(spec.size), step_(std::max<Millis>(1, spec.size / 60)), since_(since) {}

Summary& SteppedWindow::at(Instant time) {
  Step& step = steps_[step_start(time)];
  if (!step.live) step.live.emplace(step.packed ? Summary::unpack(*step.packed) : Summary{});
  step.packed.reset();
  return step.live->write();
}

void SteppedWindow::age(Instant now) {
  while (!steps_.empty() && !is_current(steps_.begin()->first, now)) steps_.erase(steps_.begin());
  if (steps_.empty()) frozen_.reset();
  for (auto& [start, step] : steps_) {
    if (!step.live || start == step_start(now)) continue;
    step.packed = std::make_shared<const std::string>((*step.live)->pack(bins::step));
    step.live.reset();
  }
}

void SteppedWindow::fill(WindowView& view, Instant now, ClassId positive) const {
  std::vector<FrozenSteps::Step> packed;
  for (const auto& [start, step] : steps_) {
    if (!is_current(start, now)) continue;
    if (step.live) {
      view.live.emplace_back(start, step.live->lend());
    } else {
      packed.emplace_back(start, step.packed);
    }
  }
  view.frozen = frozen_ = FrozenSteps::of(packed, step_, positive, frozen_);
}

Windows::Windows(Subject subject, const std::vector<WindowSpec>& specs, Instant now, Instant since)
    : subject_(subject), since_(since) {
  set_windows(specs, no_time);
  reopen(now);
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

void Windows::reconfigure(const std::vector<WindowSpec>& specs, Instant now) {
  close_open();
  set_windows(specs, latest_ + 1);
  reopen(now);
}

void Windows::adjust(const Example& example, double sign, Instant now) {
  if (stepped_.empty() || example.time < since_) return;
  latest_ = std::max(latest_, example.time);
  if (example.time >= open_from_ && example.time < open_until_) [[likely]] {
    open_.write().add(example, subject_, sign);
    open_used_ = true;
    return;
  }
  steps_used_ = true;
  for (SteppedWindow& window : stepped_) {
    if (window.holds(example.time, now)) window.at(example.time).add(example, subject_, sign);
  }
}

Recent::Hint Windows::add(const Example& example, Instant now) {
  adjust(example, 1, now);
  return recent_->capacity() > 0 && example.time >= since_ ? recent_.write().add(example) : 0;
}

void Windows::remove(const Example& example, std::optional<Recent::Hint> hint, Instant now) {
  adjust(example, -1, now);
  if (recent_->capacity() > 0) recent_.write().remove(example, hint);
}

void Windows::close_open() {
  if (!std::exchange(open_used_, false)) return;
  for (SteppedWindow& window : stepped_) window.at(open_from_).merge(*open_);
  open_ = {};
}

void Windows::reopen(Instant now) {
  open_from_ = latest_ + 1;
  open_until_ = end_of_time;
  steps_used_ = false;
  for (SteppedWindow& window : stepped_) {
    window.age(now);
    open_from_ = std::max(open_from_, window.step_start(now));
    open_until_ = std::min(open_until_, window.step_end(now));
  }
}

bool Windows::age(Instant now) {
  if (now < open_until_) return false;
  const bool used = open_used_ || steps_used_;
  close_open();
  reopen(now);
  return used;
}

WindowView Windows::view(const WindowSpec& spec, Instant now, ClassId positive) const {
  WindowView view{spec, subject_};
  if (spec.kind == WindowSpec::Kind::count) {
    view.recent = recent_.lend();
    return view;
  }
  const SteppedWindow& window = *std::ranges::find(stepped_, spec.size, &SteppedWindow::length);
  window.fill(view, now, positive);
  if (open_used_ && window.holds(open_from_, now)) view.live.emplace_back(window.step_start(open_from_), open_.lend());
  return view;
}

}  // namespace recalld
