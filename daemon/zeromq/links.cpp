#include "daemon/zeromq/links.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <zmq_addon.hpp>

#include "daemon/system/process.hpp"

namespace recalld {
namespace {

/// libzmq retries a broken link at once, unless an oversized frame or a failed handshake broke it.
constexpr Millis retry_patience = 300;

}  // namespace

Links::Links(zmq::context_t& context, zmq::socket_t& socket) : monitor_(context, zmq::socket_type::pair) {
  constexpr int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED;
  if (zmq_socket_monitor(socket.handle(), "inproc://monitor", events) != 0) throw zmq::error_t();
  monitor_.set(zmq::sockopt::linger, 0);
  // A monitor whose queue fills stalls libzmq.
  monitor_.set(zmq::sockopt::rcvhwm, 0);
  monitor_.connect("inproc://monitor");
}

void Links::update(const std::function<void(int)>& on_change) {
  for (std::vector<zmq::message_t> message;
       zmq::recv_multipart(monitor_, std::back_inserter(message), zmq::recv_flags::dontwait); message.clear()) {
    std::uint16_t event = 0;
    int descriptor = 0;
    std::memcpy(&event, message.front().data(), sizeof event);
    std::memcpy(&descriptor, message.front().data<char>() + sizeof event, sizeof descriptor);
    closed_at_ = event == ZMQ_EVENT_DISCONNECTED ? std::optional{steady_time()} : std::nullopt;
    if (event == ZMQ_EVENT_CONNECT_RETRIED) continue;
    closed_at_ ? void(open_.erase(descriptor)) : void(open_.insert(descriptor));
    on_change(descriptor);
  }
}

void Links::cut(int descriptor) const {
  if (open_.contains(descriptor)) ::shutdown(descriptor, SHUT_RDWR);
}

std::size_t Links::unread_bytes() const {
  std::size_t total = 0;
  for (const int descriptor : open_) {
    if (int bytes = 0; ::ioctl(descriptor, FIONREAD, &bytes) == 0) total += static_cast<std::size_t>(bytes);
  }
  return total;
}

bool Links::take_broken() {
  if (!closed_at_ || steady_time() - *closed_at_ < retry_patience) return false;
  closed_at_.reset();
  return true;
}

}  // namespace recalld
