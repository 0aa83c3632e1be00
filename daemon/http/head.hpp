#pragma once

// The heads of messages, from and to Beast.

#include <curl/curl.h>

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "daemon/http/message.hpp"
#include "lib/base/text.hpp"

namespace recalld::http {

namespace beast = boost::beast;
using Parser = beast::http::request_parser<beast::http::string_body>;

inline std::string unescape(std::string text) {
  std::ranges::replace(text, '+', ' ');
  int length = 0;
  const std::unique_ptr<char, decltype(&curl_free)> plain{curl_easy_unescape(nullptr, text.c_str(), 0, &length),
                                                          curl_free};
  return plain ? std::string{plain.get(), static_cast<std::size_t>(length)} : "";
}

/// All but the body.
inline Request request_of(const Parser& parser) {
  const std::string target{parser.get().target()};
  const auto mark = std::min(target.find('?'), target.size());
  Request request{std::string{parser.get().method_string()}, target.substr(0, mark)};
  for (const auto& pair : mark < target.size() ? split(target.substr(mark + 1), '&') : std::vector<std::string>{}) {
    const auto equals = std::min(pair.find('='), pair.size());
    request.query[unescape(pair.substr(0, equals))] = equals < pair.size() ? unescape(pair.substr(equals + 1)) : "";
  }
  for (const auto& field : parser.get()) request.headers[lowercase(field.name_string())] = std::string{field.value()};
  request.content_length = parser.content_length().value_or(0);
  return request;
}

inline std::string head_of(const Response& response, bool keep_alive) {
  beast::http::fields fields;
  fields.set(beast::http::field::content_type, response.content_type);
  fields.set(beast::http::field::content_length, std::to_string(response.body.size()));
  fields.set(beast::http::field::cache_control, "no-store");
  fields.set(beast::http::field::connection, keep_alive ? "keep-alive" : "close");
  fields.set("X-Content-Type-Options", "nosniff");
  fields.set("Cross-Origin-Resource-Policy", "same-origin");
  for (const auto& [name, value] : response.headers) fields.set(name, value);
  return beast::buffers_to_string(beast::http::fields::writer{fields, 11, response.status}.get());
}

}  // namespace recalld::http
