#pragma once

#include <deque>

#include "daemon/zeromq/io_brake.hpp"

namespace recalld {

/// The frames that wait to be decoded, bounded in number and in bytes. Only here can their sizes be seen, so they are
/// to be taken from the socket every few milliseconds, whether or not they can be used yet.
class Inbox {
 public:
  /// libzmq reads nothing until it is opened.
  explicit Inbox(zmq::context_t& context) : brake_(context) { brake_.apply(); }

  void open() { brake_.release(); }

  void set_limits(std::size_t frames, std::size_t bytes) {
    most_frames_ = frames;
    most_bytes_ = bytes;
  }

  /// Leaves `frame` empty, for the next.
  void take(zmq::message_t& frame) {
    bytes_ += frame.size();
    frames_.push_back(std::move(frame));
    // Half the bytes are left for what arrives between two looks.
    if (frames_.size() >= most_frames_ || bytes_ >= most_bytes_ / 2) brake_.apply();
  }

  /// The oldest frame, for decoding. A long one takes so long that nothing may arrive meanwhile.
  zmq::message_t& front() {
    if (frames_.front().size() >= most_bytes_ / long_frames) brake_.apply();
    return frames_.front();
  }

  void pop() {
    bytes_ -= frames_.front().size();
    frames_.pop_front();
    if (!closed_ && frames_.size() <= most_frames_ / 2 && bytes_ <= most_bytes_ / 4) brake_.release();
  }

  [[nodiscard]] bool empty() const { return frames_.empty(); }

  /// libzmq reads no more once this returns.
  void close() {
    closed_ = true;
    brake_.apply();
    brake_.wait_until_stopped();
  }

 private:
  static constexpr std::size_t long_frames = 64;

  std::deque<zmq::message_t> frames_;
  std::size_t bytes_ = 0;
  std::size_t most_frames_ = 0;
  std::size_t most_bytes_ = 0;
  bool closed_ = false;
  IoBrake brake_;
};

}  // namespace recalld
