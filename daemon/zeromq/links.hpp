#pragma once

#include <functional>
#include <optional>
#include <set>
#include <zmq.hpp>

#include "lib/base/time.hpp"

namespace recalld {

/// A socket's connections, by their file descriptors, as its monitor reports them.
class Links {
 public:
  /// Before `socket` binds or connects.
  Links(zmq::context_t& context, zmq::socket_t& socket);

  /// Reads the monitor, and calls `on_change` with each descriptor that has been opened or closed.
  void update(const std::function<void(int)>& on_change);

  [[nodiscard]] std::size_t size() const { return open_.size(); }
  /// Ends a connection, if it is still open.
  void cut(int descriptor) const;
  /// The bytes that the kernel has received for them, and libzmq has not read.
  [[nodiscard]] std::size_t unread_bytes() const;
  /// Whether libzmq has given up on the link of a socket that connects. It says so once.
  [[nodiscard]] bool take_broken();
  [[nodiscard]] void* handle() { return monitor_.handle(); }

 private:
  zmq::socket_t monitor_;
  std::set<int> open_;
  std::optional<Millis> closed_at_;
};

}  // namespace recalld
