#pragma once

// Each command returns its exit status. ConfigError ends it with 2, any other exception with 1.

#include "lib/settings/config.hpp"

namespace recalld {

struct Arguments {
  std::string config;
  Overrides overrides;
  bool no_state = false;

  std::vector<std::string> files;
  std::string format = "table";
  std::string every;

  std::string to;
  double rate = 0;
  std::string token_file;
  std::string curve_server_key;
  std::string curve_secret_key_file;
  std::map<std::string, std::string> kafka_properties;
};

/// The config for a daemon: with no input named, it has the default one.
Config daemon_config(const Arguments& arguments);

int serve(const Arguments& arguments);
int demo(Arguments arguments);
int check_config(const Arguments& arguments);
int replay(const Arguments& arguments);
int send(const Arguments& arguments);

}  // namespace recalld
