#include "daemon/http/server.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <list>

#include "daemon/http/connection.hpp"

namespace recalld::http {

struct Server::State {
  State(const HostPort& address, Handler& on_request) : handler(&on_request) {
    const tcp::endpoint endpoint =
        tcp::resolver{io}
            .resolve(address.host == "localhost" ? "127.0.0.1" : address.host, std::to_string(address.port))
            .begin()
            ->endpoint();
    acceptor = tcp::acceptor{io, endpoint};
    port = acceptor.local_endpoint().port();
  }

  [[nodiscard]] Time timeout() const {
    return std::chrono::steady_clock::now() + std::chrono::milliseconds{limits.client_timeout};
  }

  awaitable<Response> ask_handler(Connection& client, Request request) {
    std::optional<Response> answer;
    client.deadline = Time::max();
    handler->handle(std::move(request), [&](Response response) {
      asio::post(io, [&, response = std::move(response)]() mutable {
        answer = std::move(response);
        client.pause.cancel();
      });
    });
    while (!answer) co_await client.sleep(Time::max());
    co_return std::move(*answer);
  }

  awaitable<beast::error_code> read_body(Connection& client, Parser& parser) {
    beast::error_code error;
    while ((error = client.parse(parser, true)) == beast::http::error::need_more) {
      while (!client.body.may_grow(parser.get().body().size(), limits.message_size)) {
        for (Connection& other : clients) {
          if (other.body.stalled() && other.body.is_large()) other.close();
        }
        co_await client.sleep(std::chrono::steady_clock::now() + std::chrono::milliseconds{5});
        client.deadline = timeout();
      }
      co_await client.read_more();
    }
    client.body.finish(parser.get().body().size());
    co_return error;
  }

  awaitable<Response> answer(Connection& client, Parser& parser) {
    parser.header_limit(32 << 10);
    parser.body_limit(limits.message_size);
    beast::error_code error;
    while ((error = client.parse(parser, false)) == beast::http::error::need_more) co_await client.read_more();
    if (!error) {
      Request request = request_of(parser);
      if (auto refusal = handler->screen(request)) co_return std::move(*refusal);
      client.working = true;
      if (lowercase(request.header("expect")) == "100-continue")
        co_await client.write("HTTP/1.1 100 Continue\r\n\r\n", "");
      error = co_await read_body(client, parser);
      request.body = std::move(parser.get().body());
      if (!error) co_return co_await ask_handler(client, std::move(request));
    }
    if (error == beast::http::error::body_limit)
      co_return Response{413, "The body is longer than limits.message_size; split it.\n"};
    co_return Response{error == beast::http::error::header_limit ? 431U : 400U,
                       "Not a valid HTTP request: " + error.message() + "\n"};
  }

  awaitable<void> converse(Connection& client) {
    client.socket.set_option(tcp::no_delay{true});
    client.deadline = timeout();
    if ((client.tls = tls)) {
      client.secure.emplace(client.socket, client.tls->context);
      co_await client.secure->async_handshake(asio::ssl::stream_base::server, use_awaitable);
    }
    for (bool keep_alive = true; keep_alive;) {
      client.deadline = timeout();
      Parser parser;
      const Response response = co_await answer(client, parser);
      client.body.clear();
      keep_alive = parser.is_done() && parser.keep_alive() && !stopping;
      client.deadline = timeout();
      const std::string head = head_of(response, keep_alive);
      const std::string_view body =
          parser.get().method() == beast::http::verb::head ? std::string_view{} : response.body;
      co_await client.write(head, body);
      client.working = false;
      if (stopping) co_return;
      if (parser.is_done()) continue;
      // Closing on an unread body would reset the connection before the client has read the refusal.
      client.socket.shutdown(tcp::socket::shutdown_send);
      for (;; client.input.clear()) co_await client.read_more();
    }
  }

  awaitable<void> accept() {
    while (!stopping) {
      beast::error_code error;
      tcp::socket socket = co_await acceptor.async_accept(asio::redirect_error(use_awaitable, error));
      if (error || clients.size() >= limits.connections) {
        // Idle or stalled clients must not lock out a scrape: the one nearest its timeout makes way.
        const auto idle = std::ranges::min_element(
            clients, {}, [](const Connection& other) { return other.may_make_way() ? other.deadline : Time::max(); });
        const bool makes_way = idle != clients.end() && idle->may_make_way();
        if (makes_way) idle->close();
        if (error || !makes_way) continue;
      }
      const auto client = clients.emplace(clients.end(), std::move(socket), bodies);
      asio::co_spawn(io, converse(*client), [this, client](const std::exception_ptr&) {
        clients.erase(client);
        if (stopping && clients.empty()) io.stop();
      });
    }
  }

  awaitable<void> enforce_deadlines() {
    asio::steady_timer timer{io};
    while (true) {
      timer.expires_after(std::chrono::milliseconds{std::min(limits.client_timeout / 2, second)});
      co_await timer.async_wait(use_awaitable);
      for (Connection& client : clients) {
        if (client.deadline <= timer.expiry()) client.close();
      }
    }
  }

  awaitable<void> watch_signals() {
    while (true) {
      const int number = co_await signals.async_wait(use_awaitable);
      handler->on_signal(number);
    }
  }

  Handler* handler;
  asio::io_context io{1};
  std::array<asio::thread_pool, 3> lanes{asio::thread_pool{1}, asio::thread_pool{2}, asio::thread_pool{1}};
  asio::signal_set signals{io, SIGTERM, SIGINT, SIGHUP};
  tcp::acceptor acceptor{io};
  std::uint16_t port = 0;
  Limits limits;
  std::shared_ptr<Tls> tls;
  BodyRoom bodies;
  std::list<Connection> clients;
  bool stopping = false;
};

std::shared_ptr<Tls> load_tls(const Security& security) {
  if (security.tls_cert_file.empty()) return nullptr;
  auto tls = std::make_shared<Tls>();
  tls->context.set_options(asio::ssl::context::default_workarounds | asio::ssl::context::no_tlsv1 |
                           asio::ssl::context::no_tlsv1_1);
  try {
    tls->context.use_certificate_chain_file(security.tls_cert_file);
    tls->context.use_private_key_file(security.tls_key_file, asio::ssl::context::pem);
  } catch (const boost::system::system_error& error) {
    throw ConfigError("cannot use " + security.tls_cert_file + " and " + security.tls_key_file +
                      " as a PEM certificate and its key: " + error.code().message());
  }
  return tls;
}

Server::Server(const HostPort& address, Handler& handler) {
  try {
    state_ = std::make_unique<State>(address, handler);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.host + ":" + std::to_string(address.port) + ": " +
                             error.code().message());
  }
}

Server::~Server() {
  for (auto& lane : state_->lanes) lane.join();
}

std::uint16_t Server::port() const { return state_->port; }

void Server::configure(const Limits& limits, std::shared_ptr<Tls> tls) {
  asio::post(state_->io, [state = state_.get(), limits, tls = std::move(tls)] {
    state->limits = limits;
    state->tls = tls;
  });
}

void Server::post(Lane lane, std::function<void()> work) {
  asio::post(state_->lanes.at(static_cast<std::size_t>(lane)), std::move(work));
}

void Server::stop() {
  asio::post(state_->io, [state = state_.get()] {
    state->stopping = true;
    state->acceptor.close();
    state->limits.client_timeout = std::min(state->limits.client_timeout, 3 * second);
    for (Connection& client : state->clients) {
      if (!client.working) client.close();
      if (client.deadline != Time::max()) client.deadline = state->timeout();
    }
    if (state->clients.empty()) state->io.stop();
  });
}

void Server::run() {
  asio::co_spawn(state_->io, state_->accept(), asio::detached);
  asio::co_spawn(state_->io, state_->enforce_deadlines(), asio::detached);
  asio::co_spawn(state_->io, state_->watch_signals(), asio::detached);
  state_->io.run();
}

}  // namespace recalld::http
