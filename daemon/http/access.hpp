#pragma once

#include "daemon/http/message.hpp"
#include "lib/settings/config.hpp"

namespace recalld::http {

/// Who may ask what. docs/operations.md has the rules.
class Access {
 public:
  /// Reads the token. Throws ConfigError.
  explicit Access(const Config& config);

  /// The refusal, if there is one.
  [[nodiscard]] std::optional<Response> check(const Request& request) const;

 private:
  [[nodiscard]] bool checks_host(const Request& request) const;
  [[nodiscard]] bool is_own_host(std::string_view authority) const;
  [[nodiscard]] bool is_listed(std::string_view authority) const;

  Security security_;
  bool loopback_;
  std::string token_;
};

}  // namespace recalld::http
