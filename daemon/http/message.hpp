#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace recalld::http {

struct Request {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  /// By lower-case name.
  std::map<std::string, std::string> headers;
  /// As the header declares it; 0 for a body in chunks.
  std::size_t content_length = 0;
  std::string body;

  [[nodiscard]] std::string_view header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view{} : found->second;
  }
  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const {
    const auto found = query.find(name);
    return found == query.end() ? std::nullopt : std::optional{found->second};
  }
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string_view, std::string_view>> headers;
};

/// May be called once, from any thread.
using Respond = std::function<void(Response)>;

}  // namespace recalld::http
