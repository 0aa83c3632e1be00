#include "daemon/pipeline/input.hpp"

#include "lib/event/decoder.hpp"

namespace recalld {

Input::Input(InputConfig config, const std::shared_ptr<const Settings>& settings, Pipeline& pipeline)
    : config_(std::move(config)),
      address_(config_.address),
      pipeline_(&pipeline),
      decoder_(std::make_unique<Decoder>(config_.mapping, settings, pipeline.seed(), address_)) {}

Input::~Input() = default;

void Input::start(Fail fail) {
  thread_ = std::thread{[this, fail = std::move(fail)] {
    try {
      run();
    } catch (const std::exception& error) {
      fail(address_ + ": " + error.what());
    }
  }};
}

void Input::join() {
  stop();
  if (thread_.joinable()) thread_.join();
}

std::function<void()> Input::prepare(const InputConfig& config, const std::shared_ptr<const Settings>& settings) {
  return [this, mapping = config.mapping, settings] {
    const std::lock_guard lock{mutex_};
    next_decoder_ = std::make_unique<Decoder>(mapping, settings, pipeline_->seed(), address_);
  };
}

Decoder& Input::decoder() {
  const std::lock_guard lock{mutex_};
  if (next_decoder_) decoder_ = std::move(next_decoder_);
  return *decoder_;
}

}  // namespace recalld
