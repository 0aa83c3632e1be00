#pragma once

#include <map>

#include "lib/base/cow.hpp"
#include "lib/window/window_view.hpp"

namespace recalld {

/// A time window or `all`: a summary per step, packed once the step is past.
class SteppedWindow {
 public:
  SteppedWindow() = default;
  /// It holds nothing from before `since`.
  SteppedWindow(const WindowSpec& spec, Instant since);

  [[nodiscard]] Millis length() const { return length_; }
  [[nodiscard]] Instant step_start(Instant time) const;
  [[nodiscard]] Instant step_end(Instant time) const;
  /// The steps that a shift leaves may start a little ahead.
  [[nodiscard]] bool is_current(Instant start, Instant now) const {
    return length_ == 0 || (start > now - length_ && start <= now + (2 * step_));
  }
  /// Whether it has a step for that time, if only in case a leap of the clock is taken back.
  [[nodiscard]] bool holds(Instant time, const Clock& clock) const {
    return time >= since_ && keeps(step_start(time), clock);
  }

  /// The summary of the step that holds `time`.
  Summary& at(Instant time);
  /// Drops the steps that are too old, and packs those that are past.
  void age(const Clock& clock);
  void shift(const ClockShift& shift, Instant now);
  void fill(WindowView& view, Instant now, Task task) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, length_);
    fields(2, step_);
    fields(3, since_);
    fields(4, steps_);
  }
  /// Throws FormatError.
  void check() const;

 private:
  /// Either `live` or `packed`.
  struct Step {
    std::optional<Cow<Summary>> live;
    std::shared_ptr<const std::string> packed;

    Summary& unpack();

    template <class Fields> void persist(Fields& fields) {
      fields(1, live);
      if (live) return;
      std::string bytes;
      if constexpr (Fields::loading) {
        fields(2, bytes);
        packed = std::make_shared<const std::string>(std::move(bytes));
      } else {
        fields(2, packed ? *packed : bytes);
      }
    }
  };

  [[nodiscard]] bool keeps(Instant start, const Clock& clock) const;
  /// Puts a short empty step after each that ends off the grid, so that a step made later overlaps none.
  void return_to_grid();

  /// 0 for `all`.
  Millis length_ = 0;
  Millis step_ = 1;
  Instant since_ = no_time;
  std::map<Instant, Step> steps_;
  mutable FrozenSteps::Pointer frozen_;
};

/// All the windows of one version and subject.
///
/// Most examples are of the present, so they go to one open summary that lies in the current step of every window
/// and is merged into each when the shortest step ends. An example then costs the same for any number of windows.
class Windows {
 public:
  Windows() = default;
  Windows(Subject subject, const std::vector<WindowSpec>& specs, const Clock& clock);

  void add(const Example& example, const Clock& clock);
  void remove(const Example& example, const Clock& clock);
  /// The new example takes the old one's place in a count window, if it still has one.
  void replace(const Example& old, const Example& example, const Clock& clock);
  /// Adds to or takes from the time windows alone.
  void adjust(const Example& example, double sign, const Clock& clock);

  /// Returns whether there was real work to do.
  bool age(const Clock& clock);
  void shift(const ClockShift& shift, const Clock& clock);
  /// Windows that stay keep their data; new ones start now.
  void reconfigure(const std::vector<WindowSpec>& specs, const Clock& clock);

  [[nodiscard]] WindowView view(const WindowSpec& spec, Instant now, Task task) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, subject_);
    fields(2, since_);
    fields(3, stepped_);
    fields(4, recent_);
    fields(5, open_);
    fields(6, open_from_);
    fields(7, open_until_);
    fields(8, open_used_);
    fields(9, steps_used_);
    fields(10, latest_);
  }
  /// Throws FormatError unless it has these windows.
  void check(const std::vector<WindowSpec>& specs) const;

 private:
  void set_windows(const std::vector<WindowSpec>& specs, Instant since);
  void close_open();
  void reopen(const Clock& clock);

  Subject subject_ = Subject::examples;
  /// Nothing from before this was added.
  Instant since_ = no_time;
  std::vector<SteppedWindow> stepped_;
  Cow<Recent> recent_;
  Cow<Summary> open_;
  /// Every example with a time in this range is in `open_`.
  Instant open_from_ = no_time;
  Instant open_until_ = no_time;
  bool open_used_ = false;
  bool steps_used_ = false;
  Instant latest_ = no_time - 1;
};

}  // namespace recalld
