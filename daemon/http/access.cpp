#include "daemon/http/access.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "daemon/system/file.hpp"
#include "lib/base/text.hpp"

namespace recalld::http {
namespace {

std::string host_of(std::string_view authority) {
  const auto address = parse_host_port(authority);
  return lowercase(address ? address->host : authority);
}

/// The token of a Bearer header, or the password of a Basic one, which is what a browser can ask its user for.
std::string offered_token(std::string_view authorization) {
  const auto space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = lowercase(authorization.substr(0, space));
  const std::string_view credentials = trim(authorization.substr(space));
  if (scheme != "basic") return scheme == "bearer" ? std::string{credentials} : "";
  std::string plain(credentials.size() + 1, '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(plain.data()),
                  reinterpret_cast<const unsigned char*>(credentials.data()), static_cast<int>(credentials.size()));
  plain.resize(plain.find('\0'));
  return plain.substr(plain.find(':') + 1);
}

}  // namespace

Access::Access(const Config& config)
    : security_(config.security),
      loopback_(is_loopback(config.listen.host)),
      token_(security_.token_file.empty() ? "" : read_secret(security_.token_file)) {}

bool Access::is_listed(std::string_view authority) const {
  return std::ranges::any_of(security_.allowed_hosts,
                             [&](const std::string& host) { return lowercase(host) == host_of(authority); });
}

// A page can point a name of its own at 127.0.0.1, but it cannot own an address or `localhost`.
bool Access::is_own_host(std::string_view authority) const {
  const std::string host = host_of(authority);
  return host == "localhost" || authority.starts_with('[') ||
         host.find_first_not_of("0123456789.") == std::string::npos || is_listed(authority);
}

bool Access::checks_host(const Request& request) const {
  if (loopback_) return true;
  if (!security_.trusted_network || !token_.empty()) return false;
  // A trusted network's browsers still run other sites' pages. Programs may use any name until some are listed.
  return !security_.allowed_hosts.empty() || request.headers.contains("origin") ||
         request.header("user-agent").starts_with("Mozilla/") || request.headers.contains("accept-language");
}

std::optional<Response> Access::check(const Request& request) const {
  const std::string_view host = request.header("host");
  if (const std::string_view origin = request.header("origin"); !origin.empty()) {
    const auto scheme_end = origin.find("://");
    const std::string_view authority = scheme_end == std::string_view::npos ? "null" : origin.substr(scheme_end + 3);
    if (lowercase(authority) != lowercase(host) && !is_listed(authority))
      return Response{403, "Requests from other web sites are refused.\n"};
  }
  if (request.path == "/-/healthy" || request.path == "/-/ready") return std::nullopt;

  const bool open_metrics = request.path == "/metrics" && !security_.metrics_auth;
  if (!token_.empty() && !open_metrics) {
    const std::string offered = offered_token(request.header("authorization"));
    if (offered.size() == token_.size() && CRYPTO_memcmp(offered.data(), token_.data(), token_.size()) == 0)
      return std::nullopt;
    return Response{.status = 401,
                    .body = "Send the token as `Authorization: Bearer TOKEN`, or as the password.\n",
                    .headers = {{"WWW-Authenticate", R"(Basic realm="recalld")"}}};
  }
  if (checks_host(request) && !is_own_host(host))
    return Response{403, "This Host is not one of security.allowed_hosts (--allowed-host).\n"};
  if (loopback_ || open_metrics || security_.trusted_network) return std::nullopt;
  return Response{403, "Beyond loopback this needs a token: set security.token_file, or security.trusted_network.\n"};
}

}  // namespace recalld::http
