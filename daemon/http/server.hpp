#pragma once

#include <memory>

#include "daemon/http/message.hpp"
#include "lib/settings/config.hpp"

namespace recalld::http {

/// Called on the server's thread.
class Handler {
 public:
  /// An answer that needs no body to be read, such as a refusal.
  virtual std::optional<Response> screen(const Request& request) = 0;
  virtual void handle(Request request, Respond respond) = 0;
  virtual void on_signal(int number) = 0;

 protected:
  ~Handler() = default;
};

struct Tls;
/// Null without TLS. Throws ConfigError.
std::shared_ptr<Tls> load_tls(const Security& security);

/// The daemon's event loop: HTTP and signals on one thread, with workers for what would hold it up.
class Server {
 public:
  enum class Lane : std::uint8_t { decoding, rendering, control };

  /// Binds, or throws.
  Server(const HostPort& address, Handler& handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Any thread may call these.
  void configure(const Limits& limits, std::shared_ptr<Tls> tls);
  void post(Lane lane, std::function<void()> work);
  /// Takes no more requests; `run` returns once those in hand are answered.
  void stop();

  void run();
  [[nodiscard]] std::uint16_t port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace recalld::http
