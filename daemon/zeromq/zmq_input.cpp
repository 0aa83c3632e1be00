#include "daemon/zeromq/zmq_input.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/system/process.hpp"
#include "daemon/zeromq/curve_gate.hpp"
#include "daemon/zeromq/inbox.hpp"
#include "lib/base/text.hpp"
#include "lib/event/decoder.hpp"

namespace recalld {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds idle_poll{100};
/// How long a batch waits for more frames. Each batch costs a write and a hand-over.
constexpr Millis batch_patience = 2;
constexpr Millis longest_drain = 5 * second;
/// How often frames are collected while the engine has no room.
constexpr Millis collect_interval = 5;
/// A batch takes no more input than this, so that frames are collected often.
constexpr std::size_t most_batch_bytes = 4 << 20;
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
        links_(context_, socket_),
        inbox_(context_),
        queued_messages_(settings->limits.queued_messages),
        queued_bytes_(config.queued_bytes) {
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
    return [this, rest = Input::prepare(config, settings), clients = CurveKeys{config}.clients,
            queued_bytes = config.queued_bytes] {
      rest();
      queued_bytes_ = queued_bytes;
      if (gate_) gate_->set_clients(clients);
    };
  }

  void add_samples(std::vector<ProcessSample>& samples) const override {
    if (unread_bytes_ < 0) return;
    samples.push_back({"recalld_unread_at_stop_bytes_total",
                       "Bytes that ZeroMQ peers had delivered, and that were still unread when the input closed.",
                       static_cast<double>(unread_bytes_),
                       {{"input", address()}}});
  }

 private:
  void bind() {
    if (const CurveKeys keys{config()}; !keys.secret.empty()) gate_.emplace(context_, socket_, keys, config().address);
    std::string endpoint = config().address;
    if (endpoint.starts_with("ipc://")) check_ipc_path(endpoint.substr(6));
    if (constexpr std::string_view local = "tcp://localhost:"; endpoint.starts_with(local))
      endpoint.replace(0, local.size(), "tcp://127.0.0.1:");
    socket_.bind(endpoint);
    set_address(socket_.get(zmq::sockopt::last_endpoint));
  }

  void connect() {
    CurveKeys{config()}.secure_client(socket_);
    if (config().topics.empty()) socket_.set(zmq::sockopt::subscribe, "");
    for (const auto& topic : config().topics) socket_.set(zmq::sockopt::subscribe, topic);
    socket_.connect(config().address);
  }

  void reconnect() {
    zmq_disconnect(socket_.handle(), config().address.c_str());
    socket_.connect(config().address);
    decoder().builder.reject(
        Reason::too_large, 0,
        "the link broke on a frame far over limits.message_size, or a failed handshake, and was made again", "");
    hand_over(decoder().builder.take());
  }

  bool wait(milliseconds timeout) {
    std::array<zmq::pollitem_t, 3> items{{{socket_.handle(), 0, ZMQ_POLLIN, 0},
                                          {links_.handle(), 0, ZMQ_POLLIN, 0},
                                          {gate_ ? gate_->handle() : nullptr, 0, ZMQ_POLLIN, 0}}};
    zmq_poll(items.data(), gate_ ? 3 : 2, timeout.count());
    return items[0].revents != 0;
  }

  void serve_links() {
    links_.update([this](int descriptor) {
      if (gate_) gate_->forget(descriptor);
    });
    if (gate_) gate_->serve(links_);
    inbox_.set_limits(queued_messages_ * std::max<std::size_t>(links_.size(), 1), queued_bytes_);
  }

  /// Moves all that libzmq has to the inbox, which stops libzmq once it is full.
  void collect() {
    for (zmq::message_t frame; zmq_msg_recv(frame.handle(), socket_.handle(), ZMQ_DONTWAIT) >= 0;) {
      if (gate_ && !gate_->admits(frame)) {
        serve_links();
      } else {
        inbox_.take(frame);
      }
    }
  }

  void hand_over(Batch batch) {
    while (!batch.empty() && !pipeline().offer(batch, collect_interval)) {
      collect();
      serve_links();
    }
  }

  void read_batch() {
    Decoder& reader = decoder();
    const Millis start = steady_time();
    collect();
    // Frames that hold no line must not keep this loop for ever.
    for (std::size_t frames = 0, bytes = 0; !reader.builder.full() && frames < 8192 && bytes < most_batch_bytes;) {
      if (inbox_.empty()) collect();
      if (inbox_.empty()) {
        if (steady_time() - start < batch_patience && wait(milliseconds{1})) continue;
        break;
      }
      const zmq::message_t& frame = inbox_.front();
      const std::string_view text = frame.to_string_view();
      const bool first = !std::exchange(in_message_, frame.more());
      const bool is_topic = first && in_message_ && text.find('{') == std::string_view::npos;
      if (!is_topic) reader.read(first ? without_topic(text) : text);
      ++frames;
      bytes += text.size();
      inbox_.pop();
    }
    hand_over(reader.builder.take());
  }

  /// False if nothing came.
  bool serve() {
    serve_links();
    const bool readable = !inbox_.empty() || wait(idle_poll);
    if (readable) read_batch();
    return readable;
  }

  [[nodiscard]] std::string unread_note() const { return "unread " + config().address; }

  /// Takes all that libzmq has read, and counts what it has not.
  void close() {
    inbox_.close();
    collect();
    while (!inbox_.empty()) read_batch();
    serve_links();
    const std::size_t unread = links_.unread_bytes();
    if (unread == 0) return;
    log::warning(fmt::format("{}: at least {} bytes that peers had sent were still unread at the stop, and are lost",
                             address(), unread));
    Batch batch;
    batch.notes[unread_note()] = std::to_string(unread_bytes_ += static_cast<std::int64_t>(unread));
    hand_over(std::move(batch));
  }

  void run() override {
    unread_bytes_ = parse_number<std::int64_t>(pipeline().notes()[unread_note()]).value_or(0);
    inbox_.open();
    while (!stopping()) {
      if (serve() || binds_) continue;
      serve_links();
      if (links_.take_broken()) reconnect();
    }
    // With the disk full, what is read now would be lost, while a peer can keep what it has not sent.
    for (const Millis end = steady_time() + longest_drain; steady_time() < end && !pipeline().blocked() && serve();) {
    }
    close();
  }

  bool binds_;
  zmq::context_t context_;
  zmq::socket_t socket_;
  Links links_;
  std::optional<CurveGate> gate_;
  Inbox inbox_;
  std::size_t queued_messages_;
  std::atomic<std::size_t> queued_bytes_;
  /// Over all stops. Negative until it has been read from the state.
  std::atomic<std::int64_t> unread_bytes_ = -1;
  bool in_message_ = false;
};

}  // namespace

std::unique_ptr<Input> open_zmq(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                Pipeline& pipeline) {
  return std::make_unique<ZmqInput>(config, settings, pipeline);
}

}  // namespace recalld
