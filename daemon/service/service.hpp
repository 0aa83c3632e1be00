#pragma once

#include "daemon/http/access.hpp"
#include "daemon/http/server.hpp"
#include "daemon/pipeline/input.hpp"

namespace recalld {

/// The running daemon: it opens what the config names, reloads it, and answers HTTP.
class Service final : private http::Handler {
 public:
  struct Options {
    /// Reads the config afresh. Throws ConfigError.
    std::function<Config()> load;
    bool keep_state = true;
    std::string_view mode = "serve";
  };

  /// Throws if the config cannot be used, a port is taken or the state cannot be read.
  explicit Service(Options options);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  /// Serves until SIGTERM or SIGINT, or until an input fails, and then saves the state. Returns the exit status.
  int run();

  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::string first_input() const { return current()->inputs.front()->address(); }

 private:
  /// All that a reload replaces.
  struct Setup {
    Config config;
    std::shared_ptr<const Settings> settings;
    http::Access access;
    std::vector<std::shared_ptr<Input>> inputs;
  };

  [[nodiscard]] std::shared_ptr<const Setup> current() const;
  /// Switches to a config whole, or throws and changes nothing.
  void apply(const Config& config);
  /// Returns what went wrong, or nothing.
  std::string reload();
  /// Ends the inputs and saves the state. False if events were lost for want of a disk that takes them.
  bool close();
  void on_signal(int number) override;

  // In routes.cpp.
  std::optional<http::Response> screen(const http::Request& request) override;
  void handle(http::Request request, http::Respond respond) override;
  void post_events(http::Request request, const http::Respond& respond);
  void accept(const http::Request& request, const http::Respond& respond);
  void report(http::Request request, const http::Respond& respond);
  [[nodiscard]] std::vector<ProcessSample> samples(const Setup& setup);

  Options options_;
  Config first_config_;
  // The server goes first, so that its workers end while the pipeline still answers.
  std::unique_ptr<Pipeline> pipeline_;
  std::unique_ptr<http::Server> server_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Setup> setup_;
  /// Held through a reload or the shutdown.
  std::mutex change_mutex_;
  bool closed_ = false;
  std::atomic<bool> reloaded_ = true;
  std::atomic<Instant> reloaded_at_ = 0;
  std::atomic<int> status_ = 0;

  /// For small bodies, on the server's thread, with the setup it was made for.
  std::unique_ptr<Decoder> decoder_;
  std::shared_ptr<const Settings> decoder_settings_;
};

}  // namespace recalld
