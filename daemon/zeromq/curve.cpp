#include "daemon/zeromq/curve.hpp"

#include <fcntl.h>

#include <zmq.hpp>

#include "daemon/system/file.hpp"
#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr std::size_t key_size = 32;
constexpr std::size_t text_size = 40;
using KeyText = std::array<char, text_size + 1>;

std::string decode(const std::string& text, const std::string& place) {
  std::string key(key_size, '\0');
  if (text.size() != text_size ||
      zmq_z85_decode(reinterpret_cast<std::uint8_t*>(key.data()), text.c_str()) == nullptr) {
    throw ConfigError(place + ": expected a CURVE key of 40 Z85 characters, as `recalld keygen` writes");
  }
  return key;
}

}  // namespace

CurveKeys::CurveKeys(const InputConfig& input) {
  if (input.curve_secret_key_file.empty()) return;
  const std::string text = read_secret(input.curve_secret_key_file);
  secret = decode(text, input.curve_secret_key_file);
  KeyText public_text{};
  zmq_curve_public(public_text.data(), text.c_str());
  own_public = decode(public_text.data(), input.curve_secret_key_file);
  if (!input.curve_server_key.empty()) server = decode(input.curve_server_key, "curve_server_key");
  if (input.curve_client_keys_file.empty()) return;
  std::size_t number = 0;
  for (const auto& line : split(read_secret(input.curve_client_keys_file), '\n')) {
    ++number;
    // `#` is a Z85 character too, but a space is not.
    if (!line.empty() && !line.starts_with("# "))
      clients.insert(decode(line, input.curve_client_keys_file + ":" + std::to_string(number)));
  }
}

void CurveKeys::secure_client(zmq::socket_t& socket) const {
  if (secret.empty()) return;
  socket.set(zmq::sockopt::curve_serverkey, server);
  socket.set(zmq::sockopt::curve_publickey, own_public);
  socket.set(zmq::sockopt::curve_secretkey, secret);
}

std::string text_of_key(std::string_view key) {
  KeyText text{};
  if (key.size() == key_size)
    zmq_z85_encode(text.data(), reinterpret_cast<const std::uint8_t*>(key.data()), key.size());
  return text.data();
}

void write_key_pair(const std::string& name) {
  KeyText public_key{};
  KeyText secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0)
    throw std::runtime_error("this libzmq has no CURVE");
  const File secret_file{name + ".key", O_WRONLY | O_CREAT | O_EXCL};
  File{name + ".pub", O_WRONLY | O_CREAT | O_EXCL}.write(std::string{public_key.data()} + '\n');
  secret_file.write(std::string{secret_key.data()} + '\n');
}

}  // namespace recalld
