#include "daemon/zeromq/zmq_input.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <zmq_addon.hpp>

#include "daemon/system/log.hpp"
#include "daemon/system/process.hpp"
#include "daemon/zeromq/curve.hpp"
#include "lib/base/text.hpp"
#include "lib/event/decoder.hpp"

namespace recalld {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds idle_poll{100};
/// How long a batch waits for more frames. Each batch costs a write and a hand-over.
constexpr Millis batch_patience = 2;
constexpr Millis longest_drain = 5 * second;
/// libzmq retries a broken link at once, unless an oversized frame broke it.
constexpr Millis retry_patience = 300;
/// A frame over the limit is rejected alone up to this many times the limit; beyond that, libzmq drops the link.
constexpr std::int64_t oversize_factor = 4;

/// The JSON in a frame that may start with a topic.
std::string_view without_topic(std::string_view frame) {
  if (frame.starts_with('{')) return frame;
  const auto word = frame.substr(0, frame.find_first_of(" \t\r\n{["));
  const auto start = frame.find_first_not_of(" \t", word.size());
  const bool json_follows = start != std::string_view::npos && (frame[start] == '{' || frame[start] == '[');
  return json_follows ? frame.substr(start) : frame;
}

/// libzmq would delete whatever is at the path, a running daemon's socket too.
void check_ipc_path(const std::string& path) {
  if (!std::filesystem::exists(path)) return;
  if (!std::filesystem::is_socket(path))
    throw std::runtime_error("cannot bind ipc://" + path + ": a file that is not a socket is there");
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int probe = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool answered = ::connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  ::close(probe);
  if (answered) throw std::runtime_error("cannot bind ipc://" + path + ": Address already in use");
}

class ZmqInput final : public Input {
 public:
  ZmqInput(const InputConfig& config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline)
      : Input(config, settings, pipeline),
        binds_(config.kind == InputConfig::Kind::zmq_pull),
        socket_(context_, binds_ ? zmq::socket_type::pull : zmq::socket_type::sub),
        keys_(config) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::rcvhwm, static_cast<int>(settings->limits.queued_messages));
    socket_.set(zmq::sockopt::maxmsgsize, oversize_factor * static_cast<std::int64_t>(settings->limits.message_size));
    socket_.set(zmq::sockopt::ipv6, config.address.find('[') != std::string::npos);
    // Not ZMQ_HEARTBEAT: with a full queue it loses messages, or aborts the process.
    socket_.set(zmq::sockopt::tcp_keepalive, 1);
    socket_.set(zmq::sockopt::tcp_keepalive_idle, 30);
    socket_.set(zmq::sockopt::tcp_keepalive_intvl, 10);
    try {
      binds_ ? bind() : connect();
    } catch (const zmq::error_t& error) {
      throw std::runtime_error(std::string{binds_ ? "cannot bind " : "cannot connect to "} + config.address + ": " +
                               error.what());
    }
  }

  std::function<void()> prepare(const InputConfig& config, const std::shared_ptr<const Settings>& settings) override {
    return [this, rest = Input::prepare(config, settings), clients = CurveKeys{config}.clients] {
      rest();
      const std::lock_guard lock{keys_mutex_};
      keys_.clients = clients;
    };
  }

 private:
  void bind() {
    if (!keys_.secret.empty()) {
      // Without a handler that is there first, anyone who knows the public key gets in.
      control_ = {context_, zmq::socket_type::rep};
      control_.set(zmq::sockopt::linger, 0);
      control_.bind("inproc://zeromq.zap.01");
      socket_.set(zmq::sockopt::zap_domain, "recalld");
      socket_.set(zmq::sockopt::curve_server, true);
      socket_.set(zmq::sockopt::curve_secretkey, keys_.secret);
    }
    std::string endpoint = config().address;
    if (endpoint.starts_with("ipc://")) check_ipc_path(endpoint.substr(6));
    if (constexpr std::string_view local = "tcp://localhost:"; endpoint.starts_with(local))
      endpoint.replace(0, local.size(), "tcp://127.0.0.1:");
    socket_.bind(endpoint);
    set_address(socket_.get(zmq::sockopt::last_endpoint));
  }

  void connect() {
    keys_.secure_client(socket_);
    if (config().topics.empty()) socket_.set(zmq::sockopt::subscribe, "");
    for (const auto& topic : config().topics) socket_.set(zmq::sockopt::subscribe, topic);
    if (zmq_socket_monitor(socket_.handle(), "inproc://monitor", ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED) !=
        0)
      throw zmq::error_t();
    control_ = {context_, zmq::socket_type::pair};
    control_.set(zmq::sockopt::linger, 0);
    // A monitor whose queue fills stalls libzmq, and this thread may be held up by the engine.
    control_.set(zmq::sockopt::rcvhwm, 0);
    control_.connect("inproc://monitor");
    socket_.connect(config().address);
  }

  void authenticate(const std::vector<zmq::message_t>& request) {
    const std::lock_guard lock{keys_mutex_};
    const bool known = request.size() == 7 && keys_.clients.contains(request[6].to_string());
    if (!known && refusals_.allows()) {
      log::warning(address() + ": refused a client at " + shown(request.at(3).to_string_view()) +
                   " whose CURVE key is not listed");
    }
    const std::array<std::string_view, 6> reply{"1.0", request.at(1).to_string_view(), known ? "200" : "400", "", "",
                                                ""};
    for (const auto& part : reply)
      control_.send(zmq::buffer(part), &part == &reply.back() ? zmq::send_flags::none : zmq::send_flags::sndmore);
  }

  /// Answers CURVE handshakes for a socket that binds, and watches the link of one that connects.
  void serve_control(bool drained) {
    for (std::vector<zmq::message_t> message;
         control_ && zmq::recv_multipart(control_, std::back_inserter(message), zmq::recv_flags::dontwait);
         message.clear()) {
      if (binds_) {
        authenticate(message);
      } else {
        broken_at_ = *message.front().data<std::uint16_t>() == ZMQ_EVENT_DISCONNECTED ? std::optional{steady_time()}
                                                                                      : std::nullopt;
      }
    }
    if (!broken_at_ || !drained || steady_time() - *broken_at_ < retry_patience) return;
    broken_at_.reset();
    zmq_disconnect(socket_.handle(), config().address.c_str());
    socket_.connect(config().address);
    decoder().builder.reject(
        Reason::too_large, 0,
        "the link broke on a frame far over limits.message_size, or a failed handshake, and was made again", "");
    pipeline().stream(decoder().builder.take());
  }

  bool wait(milliseconds timeout) {
    std::array<zmq::pollitem_t, 2> items{{{socket_.handle(), 0, ZMQ_POLLIN, 0}, {control_.handle(), 0, ZMQ_POLLIN, 0}}};
    zmq_poll(items.data(), control_ ? 2 : 1, timeout.count());
    return items[0].revents != 0;
  }

  void read_batch() {
    Decoder& reader = decoder();
    const Millis start = steady_time();
    zmq::message_t frame;
    // Frames that hold no line must not keep this loop for ever.
    for (std::size_t frames = 0; !reader.builder.full() && frames < 8192;) {
      if (zmq_msg_recv(frame.handle(), socket_.handle(), ZMQ_DONTWAIT) < 0) {
        if (steady_time() - start < batch_patience && wait(milliseconds{1})) continue;
        break;
      }
      ++frames;
      const std::string_view text = frame.to_string_view();
      const bool first = !std::exchange(in_message_, frame.more());
      if (first && in_message_ && text.find('{') == std::string_view::npos) continue;
      reader.read(first ? without_topic(text) : text);
    }
    if (Batch batch = reader.builder.take(); !batch.empty()) pipeline().stream(std::move(batch));
  }

  void run() override {
    std::optional<Millis> deadline;
    while (!deadline || steady_time() < *deadline) {
      if (!deadline && stopping()) deadline = steady_time() + longest_drain;
      const bool readable = wait(idle_poll);
      if (readable) read_batch();
      serve_control(!readable);
      if (deadline && !readable) return;
    }
  }

  bool binds_;
  zmq::context_t context_;
  zmq::socket_t control_;
  zmq::socket_t socket_;
  std::mutex keys_mutex_;
  CurveKeys keys_;
  bool in_message_ = false;
  std::optional<Millis> broken_at_;
  log::Throttle refusals_;
};

}  // namespace

std::unique_ptr<Input> open_zmq(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                Pipeline& pipeline) {
  return std::make_unique<ZmqInput>(config, settings, pipeline);
}

}  // namespace recalld
