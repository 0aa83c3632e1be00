#include <fmt/core.h>

#include <thread>

#include "daemon/commands/commands.hpp"
#include "daemon/files/event_files.hpp"
#include "daemon/files/load_config.hpp"
#include "lib/base/text.hpp"
#include "lib/event/event_writer.hpp"

namespace recalld {
namespace {

/// Checks rows as a daemon would, and sends the good ones on.
class Forwarder final : public RowSink {
 public:
  Forwarder(const Arguments& arguments, const Config& config)
      : settings_(std::make_shared<Settings>(config.settings)),
        builder_(config.mapping, settings_, 0, ""),
        rate_(arguments.rate),
        verbatim_(config.mapping == Mapping{} && config.settings == Settings{}),
        files_(arguments.files, builder_.layout(), settings_->limits),
        destination_(open_destination(arguments.target, rejections_)) {}

  int run() {
    files_.read(*this, [this](bool /*last*/) { end_part(files_.current()); });
    destination_->finish();
    const std::string missing = files_.missing_columns();
    const std::string rejected = rejections_.text();
    fmt::print(stderr, "recalld: sent {} events\n", sent_);
    if (!missing.empty()) fmt::print(stderr, "recalld: {}\n", missing);
    if (!rejected.empty()) fmt::print(stderr, "recalld: {}", rejected);
    return rejected.empty() && missing.empty() ? 0 : 1;
  }

  void add(Row& row, std::uint64_t line) override {
    // JSON goes as it is unless settings were given, since the daemon may map fields that mean nothing here.
    if (verbatim_ && !row.text.empty()) {
      line_ = row.text;
      std::ranges::replace(line_, '\n', ' ');
      const Cell& id = row[Field::id];
      forward(id.kind == Cell::Kind::text ? id.text : without_zero_fraction(id.text), line);
      return;
    }
    const std::size_t before = builder_.batch().events.size();
    builder_.add(row, line);
    if (builder_.batch().events.size() == before) return;
    write_last_event(builder_, *settings_, line_);
    forward(builder_.batch().id_of(before), line);
  }

  void reject(Reason reason, std::uint64_t line, std::string_view problem, std::string_view found) override {
    builder_.reject(reason, line, problem, found);
  }

 private:
  void forward(std::string_view id, std::uint64_t line) {
    if (rate_ > 0) {
      const auto due = start_ + std::chrono::duration<double>{static_cast<double>(sent_) / rate_};
      if (due > std::chrono::steady_clock::now() + std::chrono::milliseconds{5}) {
        destination_->flush(files_.current());
        std::this_thread::sleep_until(due);
      }
    }
    destination_->add(id, line_, line);
    // A CSV row grows as JSON, and a message has a limit.
    if (++sent_ % 2048 == 0) destination_->flush(files_.current());
  }

  void end_part(const std::string& path) {
    destination_->flush(path);
    const Batch batch = builder_.take();
    rejections_.add(path, batch.rejections);
    for (const auto& [key, rows] : batch.rejected) rejections_.count(key.second, rows);
  }

  std::shared_ptr<const Settings> settings_;
  BatchBuilder builder_;
  double rate_;
  bool verbatim_;
  EventFiles files_;
  RejectionTally rejections_;
  std::unique_ptr<Destination> destination_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string line_;
  std::uint64_t sent_ = 0;
};

}  // namespace

int send(const Arguments& arguments) {
  return Forwarder{arguments, load_config(arguments.config, arguments.overrides)}.run();
}

}  // namespace recalld
