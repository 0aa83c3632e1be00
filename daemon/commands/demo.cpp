#include <fmt/core.h>

#include <zmq.hpp>

#include "daemon/commands/commands.hpp"
#include "daemon/demo/simulation.hpp"
#include "daemon/service/service.hpp"
#include "daemon/system/process.hpp"

namespace recalld {
namespace {

/// The past that is played at once, so that the windows start out filled.
constexpr Millis history = 4 * minute;
constexpr Millis step = 100;

void publish(const std::stop_token& stop, const std::string& endpoint) {
  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::push};
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::sndtimeo, 500);
  socket.connect(endpoint);
  const Instant start = wall_time();
  Simulation simulation{start};
  for (Instant time = start - history; !stop.stop_requested(); time += step) {
    std::this_thread::sleep_for(std::chrono::milliseconds{time + step - wall_time()});
    const std::string lines = simulation.play(time, step);
    zmq_send(socket.handle(), lines.data(), lines.size(), 0);
  }
}

}  // namespace

int demo(Arguments arguments) {
  // Whoever moves the HTTP port may have a recalld running, which holds the default input's port too.
  if (arguments.overrides.inputs.empty()) {
    arguments.overrides.inputs.emplace_back(InputConfig::Kind::zmq_pull, arguments.overrides.top.contains("listen")
                                                                             ? "tcp://127.0.0.1:0"
                                                                             : default_endpoint);
  }
  Service service{
      {[&] { return parse_config(std::string{Simulation::config}, "the demo's config", arguments.overrides); }, false,
       "demo"}};
  print(fmt::format(
      "\nThree simulated models are sending predictions and late outcomes to {1}.\n\n"
      "  Status page  {0}/\n  Metrics      {0}/metrics\n\n"
      "Watch `spam`: in about 20 seconds it starts to miss, and a minute later it recovers. Ctrl-C stops.\n\n",
      service.url(), service.first_input()));
  const std::jthread publisher{publish, service.first_input()};
  return service.run();
}

}  // namespace recalld
