#include "daemon/commands/commands.hpp"
#include "daemon/files/load_config.hpp"
#include "daemon/service/service.hpp"

namespace recalld {

int serve(const Arguments& arguments) {
  const auto load = [&] {
    Config config = load_config(arguments.config, arguments.overrides);
    if (config.inputs.empty()) config.inputs.push_back(config.input(InputConfig::Kind::zmq_pull, default_endpoint));
    return config;
  };
  return Service{{load, !arguments.no_state}}.run();
}

}  // namespace recalld
