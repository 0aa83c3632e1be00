#pragma once

#include <map>
#include <mutex>

#include "daemon/system/log.hpp"
#include "daemon/zeromq/curve.hpp"
#include "daemon/zeromq/links.hpp"

namespace recalld {

/// Lets in the clients of a bound socket whose CURVE keys are listed, and for only as long as they are.
class CurveGate {
 public:
  /// Before `socket` binds: without a gate that is there first, anyone who knows the public key gets in.
  CurveGate(zmq::context_t& context, zmq::socket_t& socket, const CurveKeys& keys, std::string address);

  /// Any thread may call it.
  void set_clients(const std::set<std::string>& keys);

  /// Whether the frame's sender is still listed.
  [[nodiscard]] bool admits(zmq::message_t& frame);
  /// The descriptor is now another connection's, or none's.
  void forget(int descriptor) { keys_.erase(descriptor); }
  /// Answers handshakes, and cuts the links of clients that are no longer listed.
  void serve(const Links& links);
  [[nodiscard]] void* handle() { return requests_.handle(); }

 private:
  [[nodiscard]] bool is_listed(std::string_view key);
  void answer(const std::vector<zmq::message_t>& request);

  std::string address_;
  zmq::socket_t requests_;
  std::mutex mutex_;
  /// In Z85, as frames carry them.
  std::set<std::string, std::less<>> clients_;
  /// By descriptor. A connection's key is known from its first frame on.
  std::map<int, std::string> keys_;
  log::Throttle refusals_;
};

}  // namespace recalld
