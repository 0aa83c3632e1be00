#include "daemon/zeromq/curve_gate.hpp"

#include <zmq_addon.hpp>

#include "lib/base/text.hpp"

namespace recalld {

CurveGate::CurveGate(zmq::context_t& context, zmq::socket_t& socket, const CurveKeys& keys, std::string address)
    : address_(std::move(address)), requests_(context, zmq::socket_type::rep) {
  set_clients(keys.clients);
  requests_.set(zmq::sockopt::linger, 0);
  requests_.bind("inproc://zeromq.zap.01");
  socket.set(zmq::sockopt::zap_domain, "recalld");
  socket.set(zmq::sockopt::curve_server, true);
  socket.set(zmq::sockopt::curve_secretkey, keys.secret);
}

void CurveGate::set_clients(const std::set<std::string>& keys) {
  const std::lock_guard lock{mutex_};
  clients_.clear();
  for (const std::string& key : keys) clients_.insert(text_of_key(key));
}

bool CurveGate::is_listed(std::string_view key) {
  const std::lock_guard lock{mutex_};
  return clients_.contains(key);
}

bool CurveGate::admits(zmq::message_t& frame) { return is_listed(keys_[frame.get(ZMQ_SRCFD)] = frame.gets("User-Id")); }

void CurveGate::answer(const std::vector<zmq::message_t>& request) {
  const std::string key = request.size() == 7 ? text_of_key(request[6].to_string_view()) : "";
  const bool listed = is_listed(key);
  if (!listed && refusals_.allows()) {
    log::warning(address_ + ": refused a client at " + shown(request.at(3).to_string_view()) +
                 " whose CURVE key is not listed");
  }
  const std::array<std::string_view, 6> reply{"1.0", request.at(1).to_string_view(), listed ? "200" : "400", "", key,
                                              ""};
  for (const auto& part : reply)
    requests_.send(zmq::buffer(part), &part == &reply.back() ? zmq::send_flags::none : zmq::send_flags::sndmore);
}

void CurveGate::serve(const Links& links) {
  for (std::vector<zmq::message_t> request;
       zmq::recv_multipart(requests_, std::back_inserter(request), zmq::recv_flags::dontwait); request.clear()) {
    answer(request);
  }
  std::erase_if(keys_, [&](const auto& link) {
    if (is_listed(link.second)) return false;
    links.cut(link.first);
    log::warning(address_ + ": closed the link of the client " + shown(link.second) +
                 ", whose CURVE key is no longer listed; what it sent since is not counted");
    return true;
  });
}

}  // namespace recalld
