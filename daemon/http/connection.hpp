#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "daemon/http/head.hpp"

namespace recalld::http {

namespace asio = boost::asio;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

using Time = std::chrono::steady_clock::time_point;

struct Tls {
  asio::ssl::context context{asio::ssl::context::tls_server};
};

/// One client. Its bytes go through here, so that the rest is the same with TLS and without.
struct Connection {
  explicit Connection(tcp::socket client) : socket(std::move(client)), pause(socket.get_executor()) {}

  awaitable<void> read_more() {
    const auto space = input.prepare(std::clamp<std::size_t>(2 * last_read, 4096, 256 << 10));
    if (secure) {
      last_read = co_await secure->async_read_some(space, use_awaitable);
    } else {
      last_read = co_await socket.async_read_some(space, use_awaitable);
    }
    input.commit(last_read);
  }

  awaitable<void> write(std::string_view head, std::string_view body) {
    const std::array<asio::const_buffer, 2> buffers{asio::buffer(head), asio::buffer(body)};
    if (secure) {
      co_await asio::async_write(*secure, buffers, use_awaitable);
    } else {
      co_await asio::async_write(socket, buffers, use_awaitable);
    }
  }

  /// Feeds the parser until it has the header, or the whole message.
  awaitable<beast::error_code> parse(Parser& parser, bool whole) {
    parser.eager(whole);
    while (whole ? !parser.is_done() : !parser.is_header_done()) {
      beast::error_code error = beast::http::error::need_more;
      if (input.size() > 0) input.consume(parser.put(input.data(), error = {}));
      if (error && error != beast::http::error::need_more) co_return error;
      if (error && input.size() > (1U << 20)) co_return beast::http::error::buffer_overflow;
      if (error) co_await read_more();
    }
    co_return beast::error_code{};
  }

  /// Until `until`, or until `pause` is cancelled.
  awaitable<void> sleep(Time until) {
    beast::error_code ignored;
    pause.expires_at(until);
    co_await pause.async_wait(asio::redirect_error(use_awaitable, ignored));
  }

  void close() {
    beast::error_code ignored;
    std::ignore = socket.close(ignored);
  }

  tcp::socket socket;
  std::shared_ptr<Tls> tls;
  std::optional<asio::ssl::stream<tcp::socket&>> secure;
  beast::flat_buffer input;
  std::size_t last_read = 0;
  asio::steady_timer pause;
  Time deadline = Time::max();
  /// It has a request that was let in, so closing it would lose something.
  bool working = false;
  std::size_t reserved = 0;
};

}  // namespace recalld::http
