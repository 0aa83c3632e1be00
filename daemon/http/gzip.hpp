#pragma once

#include <zlib.h>

#include <new>

#include "daemon/http/message.hpp"

namespace recalld::http {

/// Compresses a response, if its request allows that.
inline Response compressed(Response response, const Request& request) {
  const std::string_view accepted = request.header("accept-encoding");
  const auto gzip = accepted.find("gzip");
  if (gzip == std::string_view::npos || accepted.substr(gzip, accepted.find(',', gzip) - gzip).ends_with("q=0"))
    return response;
  z_stream stream{};
  constexpr int gzip_window = 15 + 16;
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, response.body.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(response.body.data());
  stream.avail_in = static_cast<uInt>(response.body.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  response.body = std::move(packed);
  response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

}  // namespace recalld::http
