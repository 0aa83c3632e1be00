#pragma once

#include <memory>
#include <zmq.hpp>

namespace recalld {

/// Stops a context's I/O thread, so that its sockets read nothing and TCP holds their peers back.
///
/// libzmq bounds its queues in messages alone, and changing that bound on a live link can stall the link for good. But
/// it frees a message on the I/O thread once it is sent, through a function of the sender's, which can wait there.
class IoBrake {
 public:
  explicit IoBrake(zmq::context_t& context);
  IoBrake(const IoBrake&) = delete;
  IoBrake& operator=(const IoBrake&) = delete;
  ~IoBrake() { release(); }

  /// The thread stops soon after.
  void apply();
  void wait_until_stopped();
  void release();

 private:
  struct State;

  std::shared_ptr<State> state_;
  zmq::socket_t receiver_;
  zmq::socket_t sender_;
  bool applied_ = false;
};

}  // namespace recalld
