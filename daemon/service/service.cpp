#include "daemon/service/service.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <cstdlib>

#include "daemon/kafka/event_input.hpp"
#include "daemon/kafka/summaries.hpp"
#include "daemon/system/log.hpp"
#include "daemon/system/process.hpp"
#include "daemon/zeromq/zmq_input.hpp"
#include "lib/event/decoder.hpp"

namespace recalld {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value == nullptr ? "" : value;
}

std::string state_dir_of(const Config& config) {
  if (!config.state_dir.empty()) return config.state_dir;
  if (const auto given = environment("STATE_DIRECTORY"); !given.empty()) return given.substr(0, given.find(':'));
  if (const auto base = environment("XDG_STATE_HOME"); !base.empty()) return base + "/recalld";
  if (const auto home = environment("HOME"); !home.empty()) return home + "/.local/state/recalld";
  throw ConfigError("there is no HOME to keep state in; give --state-dir DIR, or --no-state");
}

/// Whether two inputs differ at most in what a reload can change.
bool same_transport(InputConfig first, const InputConfig& second) {
  first.mapping = second.mapping;
  first.queued_bytes = second.queued_bytes;
  return first == second;
}

bool is_zmq(const InputConfig& input) {
  return input.kind == InputConfig::Kind::zmq_pull || input.kind == InputConfig::Kind::zmq_sub;
}

std::unique_ptr<Input> open_input(const InputConfig& config, const std::shared_ptr<const Settings>& settings,
                                  Pipeline& pipeline) {
  if (is_zmq(config)) return open_zmq(config, settings, pipeline);
  if (config.kind == InputConfig::Kind::kafka) return kafka::open_events(config, settings, pipeline);
  return std::make_unique<kafka::SummaryInput>(config, settings, pipeline);
}

void refuse_if(bool changed, std::string_view what) {
  if (changed) throw ConfigError(fmt::format("{} cannot change in a reload; restart recalld to apply it", what));
}

}  // namespace

Service::Service(Options options) : options_(std::move(options)), first_config_(options_.load()) {
  // A write that fails is handled where it fails.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  server_ = std::make_unique<http::Server>(first_config_.listen, static_cast<Handler&>(*this));
  pipeline_ =
      std::make_unique<Pipeline>(options_.keep_state ? std::optional{state_dir_of(first_config_)} : std::nullopt);
  apply(first_config_);
}

Service::~Service() { std::ignore = close(); }

bool Service::close() {
  if (!server_) return true;
  pipeline_->prepare_to_stop();
  {
    const std::lock_guard lock{change_mutex_};
    closed_ = true;
    for (const auto& input : current()->inputs) input->stop();
    for (const auto& input : current()->inputs) input->join();
  }
  server_.reset();
  // Queued batches may still call back into their inputs.
  return pipeline_->stop();
}

std::shared_ptr<const Service::Setup> Service::current() const {
  const std::lock_guard lock{mutex_};
  return setup_;
}

std::string Service::url() const {
  const std::string& host = first_config_.listen.host;
  const std::string shown_host = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return fmt::format("{}://{}:{}", current()->config.security.tls_cert_file.empty() ? "http" : "https", shown_host,
                     server_->port());
}

void Service::apply(const Config& config) {
  refuse_if(config.listen != first_config_.listen, "`listen`");
  refuse_if(config.state_dir != first_config_.state_dir, "`state_dir`");
  const auto old = current();
  auto setup =
      std::make_shared<Setup>(Setup{config, std::make_shared<Settings>(config.settings), http::Access{config}, {}});
  auto tls = http::load_tls(config.security);

  std::vector<std::shared_ptr<Input>> leaving = old ? old->inputs : decltype(leaving){};
  std::vector<std::function<void()>> steps;
  for (const InputConfig& input : config.inputs) {
    const auto kept =
        std::ranges::find_if(leaving, [&](const auto& other) { return same_transport(other->config(), input); });
    if (kept != leaving.end()) {
      steps.push_back((*kept)->prepare(input, setup->settings));
      setup->inputs.push_back(*kept);
      leaving.erase(kept);
      continue;
    }
    refuse_if(old && !is_zmq(input), "a Kafka input");
    const auto holds_port = [&](const auto& other) {
      return input.kind == InputConfig::Kind::zmq_pull && other->config().address == input.address;
    };
    refuse_if(std::ranges::any_of(leaving, holds_port), "the CURVE settings of " + input.address);
    const auto opened = setup->inputs.emplace_back(open_input(input, setup->settings, *pipeline_));
    steps.emplace_back([this, opened] {
      log::info(fmt::format("reading {} {}", name_of(opened->config().kind), opened->address()));
      opened->start([this](const std::string& problem) {
        log::error(problem);
        status_ = 1;
        server_->stop();
      });
    });
  }
  refuse_if(std::ranges::any_of(leaving, [](const auto& input) { return !is_zmq(input->config()); }), "a Kafka input");
  if (!leaving.empty() && pipeline_->blocked())
    throw ConfigError("the state cannot be written, so closing an input would lose the events that it holds");
  // The last step that can fail.
  pipeline_->configure(setup->settings);

  for (const auto& input : leaving) input->join();
  for (const auto& step : steps) step();
  server_->configure(config.settings.limits, std::move(tls));
  reloaded_at_ = wall_time();
  const std::lock_guard lock{mutex_};
  setup_ = std::move(setup);
}

std::string Service::reload() {
  const std::lock_guard lock{change_mutex_};
  if (closed_) return "recalld is stopping";
  try {
    apply(options_.load());
    reloaded_ = true;
    log::info("the config is reloaded");
    return "";
  } catch (const std::exception& error) {
    reloaded_ = false;
    log::error(std::string{"the config is not reloaded, and the old one stays: "} + error.what());
    return error.what();
  }
}

void Service::on_signal(int number) {
  if (number == SIGHUP) {
    server_->post(http::Server::Lane::control, [this] { reload(); });
  } else {
    server_->stop();
  }
}

int Service::run() {
  log::info(fmt::format("recalld {} is serving {}", RECALLD_VERSION, url()));
  sd_notify(0, "READY=1");
  server_->run();
  sd_notify(0, "STOPPING=1");
  log::info("stopping");
  return close() ? status_.load() : 1;
}

}  // namespace recalld
