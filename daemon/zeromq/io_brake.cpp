#include "daemon/zeromq/io_brake.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "daemon/system/process.hpp"

namespace recalld {
namespace {

/// Orders the I/O thread after the sender, as libzmq's queue does in a way that ThreadSanitizer cannot see.
std::atomic<unsigned> messages_sent = 0;

}  // namespace

/// Shared with the message, which may outlive the brake.
struct IoBrake::State {
  std::mutex mutex;
  std::condition_variable changed;
  bool wanted = false;
  bool sent = false;
  bool stopped = false;
  std::thread::id sender;
  char byte = 0;

  static void hold(void* /*data*/, void* hint) {
    std::ignore = messages_sent.load();
    const std::unique_ptr<std::shared_ptr<State>> owner{static_cast<std::shared_ptr<State>*>(hint)};
    State& state = **owner;
    std::unique_lock lock{state.mutex};
    state.stopped = true;
    state.changed.notify_all();
    // A message that could not be sent is freed by its sender.
    state.changed.wait(lock, [&] { return !state.wanted || std::this_thread::get_id() == state.sender; });
    state.sent = state.stopped = false;
  }
};

IoBrake::IoBrake(zmq::context_t& context)
    : state_(std::make_shared<State>()),
      receiver_(context, zmq::socket_type::pull),
      sender_(context, zmq::socket_type::push) {
  // inproc:// would not pass through the I/O thread. An abstract name leaves no file.
  const std::string endpoint = "ipc://@recalld-" + std::to_string(random_seed());
  receiver_.set(zmq::sockopt::linger, 0);
  receiver_.set(zmq::sockopt::maxmsgsize, std::int64_t{256});
  receiver_.bind(endpoint);
  sender_.set(zmq::sockopt::linger, 0);
  sender_.connect(endpoint);
}

void IoBrake::apply() {
  if (std::exchange(applied_, true)) return;
  {
    const std::lock_guard lock{state_->mutex};
    state_->wanted = true;
    state_->sender = std::this_thread::get_id();
    if (std::exchange(state_->sent, true)) return;
  }
  zmq::message_t message{&state_->byte, 1, State::hold, new std::shared_ptr<State>{state_}};
  ++messages_sent;
  zmq_msg_send(message.handle(), sender_.handle(), ZMQ_DONTWAIT);
  for (zmq::message_t earlier; zmq_msg_recv(earlier.handle(), receiver_.handle(), ZMQ_DONTWAIT) >= 0;) {
  }
}

void IoBrake::wait_until_stopped() {
  std::unique_lock lock{state_->mutex};
  state_->changed.wait_for(lock, std::chrono::seconds{1}, [this] { return state_->stopped; });
}

void IoBrake::release() {
  if (!std::exchange(applied_, false)) return;
  const std::lock_guard lock{state_->mutex};
  state_->wanted = false;
  state_->changed.notify_all();
}

}  // namespace recalld
