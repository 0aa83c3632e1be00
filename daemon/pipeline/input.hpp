#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "daemon/pipeline/pipeline.hpp"
#include "lib/settings/config.hpp"

namespace recalld {

struct Decoder;

/// A transport, with the thread that reads and decodes it. Making one opens it, or throws.
class Input {
 public:
  /// Ends the daemon: the input cannot go on without a silent gap.
  using Fail = std::function<void(const std::string&)>;

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input();

  void start(Fail fail);
  /// Asks the thread to pass on what has arrived and end.
  void stop() { stopping_ = true; }
  /// Must be called before the destructor.
  void join();

  /// Does what can fail of a reload, and returns the rest.
  [[nodiscard]] virtual std::function<void()> prepare(const InputConfig& config,
                                                      const std::shared_ptr<const Settings>& settings);
  [[nodiscard]] virtual bool ready() const { return true; }
  virtual void add_samples(std::vector<ProcessSample>& /*samples*/) const {}

  [[nodiscard]] const InputConfig& config() const { return config_; }
  /// With the port that was chosen, if it was left open.
  [[nodiscard]] const std::string& address() const { return address_; }

 protected:
  Input(InputConfig config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline);

  /// Throws to end the daemon.
  virtual void run() = 0;

  /// Takes up new settings, if a reload brought any. Only between batches.
  Decoder& decoder();
  [[nodiscard]] bool stopping() const { return stopping_; }
  [[nodiscard]] Pipeline& pipeline() const { return *pipeline_; }
  void set_address(std::string address) { address_ = std::move(address); }

 private:
  InputConfig config_;
  std::string address_;
  Pipeline* pipeline_;
  std::unique_ptr<Decoder> decoder_;
  std::mutex mutex_;
  std::unique_ptr<Decoder> next_decoder_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace recalld
