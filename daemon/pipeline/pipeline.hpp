#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "lib/engine/engine.hpp"
#include "lib/report/process_sample.hpp"

namespace recalld {

class Journal;
class Complaints;

/// The thread that owns the engine. It stamps each command with the time, logs it, and runs it.
class Pipeline {
 public:
  enum class Fate : std::uint8_t {
    run,
    /// It could not be logged, and so was not run.
    not_logged,
    /// The engine failed on it, and was restored without it.
    set_aside,
  };
  /// Called on the engine's thread. The receipt is empty unless the command was run.
  using Done = std::function<void(Fate, const Receipt&)>;

  /// Restores the state in `state_dir`; with none, keeps nothing.
  explicit Pipeline(const std::optional<std::string>& state_dir);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// For inputs: blocks while the queue is full, and the batch waits out a full disk.
  void stream(Batch batch, Done done = {});
  /// The same, but it gives up after `patience`. False if it did; `batch` is then as it was.
  [[nodiscard]] bool offer(Batch& batch, Millis patience);
  /// For callers that wait for an answer: goes ahead of the stream, and fails on a full disk.
  void request(Command command, Done done);
  /// Calls `read` on the engine's thread, with the clock brought up to date.
  void inspect(std::function<void(const Engine&)> read);

  // These wait for the engine's thread.
  /// Throws ConfigError, and changes nothing, if the settings do not fit the data.
  void configure(const std::shared_ptr<const Settings>& settings);
  [[nodiscard]] Notes notes();
  [[nodiscard]] View view();

  /// An input has fallen behind, or caught up again. No wait runs while any is behind.
  void count_behind(int change) { behind_ += change; }
  /// From now on, inputs do not wait for a full disk.
  void prepare_to_stop();
  /// Runs what is queued, and saves the state. False if events were lost for want of a disk that takes them.
  [[nodiscard]] bool stop();

  /// The state cannot be written, so no batch is taken. Any thread may ask.
  [[nodiscard]] bool blocked() const;
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  void add_samples(std::vector<ProcessSample>& samples);

 private:
  struct Job {
    Command command;
    Done done;
    std::function<void(const Engine&)> read;
    std::size_t bytes = 0;
  };

  void enqueue(Job job);
  template <class Read> auto ask(const Read& read);
  void run();
  void serve_requests(std::deque<Job>& requests);
  [[nodiscard]] bool has_room_for(const Batch& batch) const;
  void push(std::unique_lock<std::mutex> lock, Batch batch, Done done);
  /// Returns whether it is done with the job, as it is not while the disk is full.
  bool serve_stream(Job& job, bool may_drop);
  Fate execute(Command& command, Receipt& receipt);
  void recover(const std::exception& error, bool logged);
  void tick();
  Clock read_clock();

  Engine engine_;
  std::unique_ptr<Journal> journal_;
  std::unique_ptr<Complaints> complaints_;
  std::uint64_t seed_;
  Clock clock_;
  Millis clock_read_at_;
  bool clock_was_read_ = false;
  Millis ticked_at_ = 0;
  bool backlog_ = false;
  std::size_t streamed_ = 0;
  /// The stop came with the disk full. What is still queued is left out, from the first batch that did not fit.
  bool dropping_ = false;
  std::uint64_t dropped_events_ = 0;
  bool saved_ = true;
  std::atomic<int> behind_ = 0;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable room_;
  std::deque<Job> requests_;
  std::deque<Job> stream_;
  std::size_t stream_bytes_ = 0;
  std::size_t stream_limit_ = Limits{}.queue_size;
  bool stop_is_near_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace recalld
