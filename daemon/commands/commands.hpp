#pragma once

// Each command returns its exit status. ConfigError ends it with 2, any other exception with 1.

#include "daemon/send/destination.hpp"
#include "lib/settings/config.hpp"

namespace recalld {

struct Arguments {
  std::string config;
  Overrides overrides;
  bool no_state = false;

  std::vector<std::string> files;
  std::string format = "table";
  std::string every;

  Target target;
  double rate = 0;
};

int serve(const Arguments& arguments);
int demo(Arguments arguments);
int check_config(const Arguments& arguments);
int replay(const Arguments& arguments);
int send(const Arguments& arguments);

}  // namespace recalld
