#include "daemon/commands/commands.hpp"
#include "daemon/files/load_config.hpp"
#include "daemon/inputs/curve.hpp"
#include "daemon/kafka/client.hpp"
#include "daemon/service/service.hpp"
#include "daemon/system/process.hpp"

namespace recalld {

Config daemon_config(const Arguments& arguments) {
  Config config = load_config(arguments.config, arguments.overrides);
  if (config.inputs.empty()) config.inputs.push_back({.address = "tcp://127.0.0.1:19648", .mapping = config.mapping});
  return config;
}

int serve(const Arguments& arguments) {
  Service service{{[&] { return daemon_config(arguments); }, !arguments.no_state}};
  return service.run();
}

int check_config(const Arguments& arguments) {
  const Config config = daemon_config(arguments);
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
