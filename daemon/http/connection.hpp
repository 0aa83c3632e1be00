#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "daemon/http/body_room.hpp"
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
  Connection(tcp::socket client, BodyRoom& room)
      : socket(std::move(client)), pause(socket.get_executor()), body(room) {}

  awaitable<void> read_more() {
    const auto space = input.prepare(std::clamp<std::size_t>(2 * last_read, 4096, 256 << 10));
    if (secure) {
      last_read = co_await secure->async_read_some(space, use_awaitable);
    } else {
      last_read = co_await socket.async_read_some(space, use_awaitable);
    }
    input.commit(last_read);
  }

  awaitable<void> write(std::string_view head, std::string_view rest) {
    const std::array<asio::const_buffer, 2> buffers{asio::buffer(head), asio::buffer(rest)};
    if (secure) {
      co_await asio::async_write(*secure, buffers, use_awaitable);
    } else {
      co_await asio::async_write(socket, buffers, use_awaitable);
    }
  }

  /// Gives the parser what has arrived. `need_more` unless that completes the header, or the whole message.
  beast::error_code parse(Parser& parser, bool whole) {
    parser.eager(whole);
    beast::error_code error;
    while (!error && (whole ? !parser.is_done() : !parser.is_header_done())) {
      error = beast::http::error::need_more;
      if (input.size() > 0) input.consume(parser.put(input.data(), error = {}));
    }
    const bool overflows = error == beast::http::error::need_more && input.size() > (1U << 20);
    return overflows ? beast::http::error::buffer_overflow : error;
  }

  /// Until `until`, or until `pause` is cancelled.
  awaitable<void> sleep(Time until) {
    beast::error_code ignored;
    pause.expires_at(until);
    co_await pause.async_wait(asio::redirect_error(use_awaitable, ignored));
  }

  /// Closing it would lose nothing that is on its way.
  [[nodiscard]] bool may_make_way() const { return socket.is_open() && (!working || body.stalled()); }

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
  BodyRoom::Share body;
};

}  // namespace recalld::http
