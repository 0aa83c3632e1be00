#include "daemon/pipeline/pipeline.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <future>

#include "daemon/pipeline/complaints.hpp"
#include "daemon/storage/journal.hpp"
#include "daemon/system/process.hpp"

namespace recalld {
namespace {

constexpr Millis tick_interval = second;
constexpr Millis retry_interval = 250;
constexpr Millis least_step_logged = 5 * second;
constexpr std::size_t trim_after = 16 << 20;

}  // namespace

Pipeline::Pipeline(const std::optional<std::string>& state_dir)
    : engine_(random_seed()), complaints_(std::make_unique<Complaints>()) {
  if (state_dir) {
    const Millis start = steady_time();
    journal_ = std::make_unique<Journal>(*state_dir);
    engine_ = journal_->restore(engine_.seed());
    log::info(fmt::format("state is in {}, read in {} ms", *state_dir, steady_time() - start));
  }
  seed_ = engine_.seed();
  clock_ = engine_.clock();
  clock_read_at_ = steady_time();
  thread_ = std::thread{[this] { run(); }};
}

Pipeline::~Pipeline() { std::ignore = stop(); }

void Pipeline::prepare_to_stop() {
  const std::lock_guard lock{mutex_};
  stop_is_near_ = true;
  work_.notify_one();
}

bool Pipeline::stop() {
  {
    const std::lock_guard lock{mutex_};
    stop_is_near_ = stopping_ = true;
    work_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
  return saved_;
}

bool Pipeline::blocked() const { return journal_ && !journal_->writable(); }

bool Pipeline::has_room_for(const Batch& batch) const {
  return stream_bytes_ == 0 || stream_bytes_ + batch.bytes() <= stream_limit_;
}

void Pipeline::push(std::unique_lock<std::mutex> lock, Batch batch, Done done) {
  const std::size_t bytes = batch.bytes();
  stream_bytes_ += bytes;
  stream_.push_back({{Command::Kind::events, {}, std::move(batch)}, std::move(done), {}, bytes});
  lock.unlock();
  work_.notify_one();
}

void Pipeline::stream(Batch batch, Done done) {
  std::unique_lock lock{mutex_};
  room_.wait(lock, [&] { return has_room_for(batch); });
  push(std::move(lock), std::move(batch), std::move(done));
}

bool Pipeline::offer(Batch& batch, Millis patience) {
  std::unique_lock lock{mutex_};
  if (!room_.wait_for(lock, std::chrono::milliseconds{patience}, [&] { return has_room_for(batch); })) return false;
  push(std::move(lock), std::exchange(batch, {}), {});
  return true;
}

void Pipeline::enqueue(Job job) {
  {
    const std::lock_guard lock{mutex_};
    requests_.push_back(std::move(job));
  }
  work_.notify_one();
}

void Pipeline::request(Command command, Done done) { enqueue({std::move(command), std::move(done)}); }
void Pipeline::inspect(std::function<void(const Engine&)> read) { enqueue({{}, {}, std::move(read)}); }

template <class Read> auto Pipeline::ask(const Read& read) {
  auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Read, const Engine&>(const Engine&)>>(read);
  auto answer = task->get_future();
  inspect([task](const Engine& engine) { (*task)(engine); });
  return answer.get();
}

Notes Pipeline::notes() {
  return ask([](const Engine& engine) { return engine.notes(); });
}
View Pipeline::view() {
  return ask([](const Engine& engine) { return engine.view(); });
}

void Pipeline::configure(const std::shared_ptr<const Settings>& settings) {
  // One step on the engine's thread, so that no event comes between the check and the change.
  const std::string problem = ask([&](const Engine& engine) -> std::string {
    if (engine.settings() == *settings) return "";
    if (std::string conflict = engine.conflict_with(*settings); !conflict.empty()) return conflict;
    Receipt receipt;
    Command command{.kind = Command::Kind::configure, .settings = settings};
    const Fate fate = execute(command, receipt);
    if (fate == Fate::set_aside) return "recalld failed on these settings; see the log";
    return fate == Fate::run ? "" : "the state cannot be written, so the settings cannot be changed";
  });
  if (!problem.empty()) throw ConfigError(problem);
  const std::lock_guard lock{mutex_};
  stream_limit_ = settings->limits.queue_size;
}

Clock Pipeline::read_clock() {
  const Millis now = steady_time();
  // What an input read while it was behind may still be queued.
  clock_.catching_up = behind_ > 0 || (clock_.catching_up && backlog_) || blocked();
  if (!clock_.catching_up) clock_.uptime += now - clock_read_at_;
  const Instant expected = clock_.now + (now - std::exchange(clock_read_at_, now));
  clock_.now = wall_time();
  // At the first reading, a leap is the downtime.
  clock_.restarted = !std::exchange(clock_was_read_, true);
  if (clock_.now < expected - least_step_logged || (!clock_.restarted && clock_.now > expected + least_step_logged)) {
    log::warning(fmt::format("the clock went from {} to {}; docs/state.md says how the windows allow for that",
                             format_time(expected), format_time(clock_.now)));
  }
  return clock_;
}

Pipeline::Fate Pipeline::execute(Command& command, Receipt& receipt) {
  command.clock = read_clock();
  const bool tick = command.kind == Command::Kind::tick;
  const bool logged = journal_ && !(tick && engine_.empty()) && journal_->append(command, engine_);
  // Windows must age on a full disk too. A later tick does the same to the state that is restored.
  if (journal_ && !logged && !tick) return Fate::not_logged;
  streamed_ += command.batch.bytes() - sizeof(Batch);
  try {
    receipt = engine_.run(command);
  } catch (const std::exception& error) {
    recover(error, logged);
    return Fate::set_aside;
  }
  complaints_->report(command.batch.origin, receipt);
  return Fate::run;
}

void Pipeline::recover(const std::exception& error, bool logged) {
  const std::string failure = "the error " + shown(error.what());
  try {
    if (!journal_) throw std::runtime_error("there is no saved state");
    if (logged) journal_->set_aside_last(failure);
    // The command may have been half run. The old engine goes first, since there may be no memory for two.
    engine_ = Engine{seed_};
    engine_ = journal_->restore(seed_);
  } catch (const std::exception& second_error) {
    log::error(fmt::format("the engine stopped on {}, and cannot be restored: {}", failure, second_error.what()));
    std::_Exit(1);
  }
}

void Pipeline::tick() {
  ticked_at_ = steady_time();
  Command command;
  Receipt receipt;
  execute(command, receipt);
  complaints_->advise(engine_);
  // A burst leaves queue buffers and outgrown index shards free in the heap, where they would count as ours for good.
  if (!backlog_ && streamed_ >= trim_after) {
    streamed_ = 0;
    malloc_trim(0);
  }
}

void Pipeline::serve_requests(std::deque<Job>& requests) {
  for (Job& job : requests) {
    if (job.read) {
      tick();
      job.read(engine_);
    } else {
      Receipt receipt;
      const Fate fate = execute(job.command, receipt);
      job.done(fate, receipt);
    }
  }
  requests.clear();
}

bool Pipeline::serve_stream(Job& job, bool may_drop) {
  Receipt receipt;
  const Fate fate = dropping_ ? Fate::not_logged : execute(job.command, receipt);
  if (fate == Fate::not_logged) {
    if (!may_drop) return false;
    // A smaller batch might still fit, but its offsets would then pass over this one for good.
    dropping_ = true;
    // A batch with offsets will be read again.
    if (job.command.batch.notes.empty()) dropped_events_ += job.command.batch.events.size();
  }
  if (job.done) job.done(fate, receipt);
  return true;
}

void Pipeline::run() {
  std::deque<Job> requests;
  std::optional<Job> next;
  // Inputs open after this thread starts, and one may find a backlog. Until the first command, nothing is due.
  for (bool started = false;;) {
    std::unique_lock lock{mutex_};
    const auto has_work = [&] { return !requests_.empty() || (next ? stop_is_near_ : !stream_.empty() || stopping_); };
    const Millis patience =
        blocked() ? retry_interval : (engine_.busy() ? 0 : ticked_at_ + tick_interval - steady_time());
    if (started) {
      work_.wait_for(lock, std::chrono::milliseconds{patience}, has_work);
    } else {
      work_.wait(lock, has_work);
    }
    started = true;
    requests.swap(requests_);
    if (!next && !stream_.empty()) {
      next = std::move(stream_.front());
      stream_.pop_front();
    }
    backlog_ = next.has_value();
    const bool stop_is_near = stop_is_near_;
    if (stopping_ && !next && requests.empty()) break;
    lock.unlock();

    serve_requests(requests);
    if (next && serve_stream(*next, stop_is_near)) {
      lock.lock();
      stream_bytes_ -= next->bytes;
      const bool roomy = stream_bytes_ <= stream_limit_ / 2;
      lock.unlock();
      if (roomy) room_.notify_all();
      next.reset();
    }
    if (engine_.busy() || steady_time() - ticked_at_ >= tick_interval) tick();
    if (journal_) journal_->snapshot_if_due(engine_);
  }
  saved_ = (!journal_ || journal_->close(engine_)) && dropped_events_ == 0;
  if (dropped_events_ > 0)
    log::error(
        fmt::format("{} events that came by ZeroMQ are lost, because the state could not be written", dropped_events_));
}

void Pipeline::add_samples(std::vector<ProcessSample>& samples) {
  if (journal_) journal_->add_samples(samples);
  const std::lock_guard lock{mutex_};
  samples.push_back(
      {"recalld_queue_bytes", "Decoded events that wait for the engine.", static_cast<double>(stream_bytes_)});
}

}  // namespace recalld
