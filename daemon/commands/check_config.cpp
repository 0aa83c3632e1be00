#include "daemon/commands/commands.hpp"
#include "daemon/files/load_config.hpp"
#include "daemon/http/access.hpp"
#include "daemon/http/server.hpp"
#include "daemon/kafka/client.hpp"
#include "daemon/system/process.hpp"
#include "daemon/zeromq/curve.hpp"

namespace recalld {

int check_config(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.overrides);
  // What a start would read besides, short of opening any port.
  std::ignore = http::Access{config};
  std::ignore = http::load_tls(config.security);
  for (const InputConfig& input : config.inputs) {
    std::ignore = CurveKeys{input};
    kafka::check(kafka::properties_of(input));
  }
  print(arguments.config + " is valid\n");
  return 0;
}

}  // namespace recalld
