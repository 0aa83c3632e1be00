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
constexpr std::size_t trim_after = 16 << 20;

}  // namespace

Pipeline::Pipeline(const std::optional<std::string>& state_dir)
    : engine_(random_seed()), complaints_(std::make_unique<Complaints>()) {
  if (state_dir) {
    const Millis start = steady_time();
    StateFolder folder{*state_dir};
    auto restored = folder.restore(engine_.seed());
    journal_ = std::make_unique<Journal>(std::move(folder), restored);
    engine_ = std::move(restored.engine);
    log::info(fmt::format("state is in {}, read in {} ms", *state_dir, steady_time() - start));
  }
  seed_ = engine_.seed();
  clock_ = engine_.clock();
  clock_read_at_ = steady_time();
  thread_ = std::thread{[this] { run(); }};
}

Pipeline::~Pipeline() {
  {
    const std::lock_guard lock{mutex_};
    impatient_ = stopping_ = true;
    work_.notify_one();
  }
  thread_.join();
}

void Pipeline::prepare_to_stop() {
  const std::lock_guard lock{mutex_};
  impatient_ = true;
  work_.notify_one();
}

void Pipeline::stream(Batch batch, Done done) {
  const std::size_t bytes = batch.bytes();
  std::unique_lock lock{mutex_};
  room_.wait(lock, [&] { return stream_bytes_ == 0 || stream_bytes_ + bytes <= stream_limit_; });
  stream_bytes_ += bytes;
  stream_.push_back({{Command::Kind::events, {}, std::move(batch)}, std::move(done), {}, bytes});
  lock.unlock();
  work_.notify_one();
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
    if (std::string objection = engine.objection(*settings); !objection.empty()) return objection;
    Job job{{.kind = Command::Kind::configure, .settings = settings}};
    return execute(job) ? "" : "the state cannot be written, so the settings cannot be changed";
  });
  if (!problem.empty()) throw ConfigError(problem);
  const std::lock_guard lock{mutex_};
  stream_limit_ = settings->limits.queue_size;
}

Clock Pipeline::read_clock() {
  const Millis now = steady_time();
  // What an input read while it was behind may still be queued.
  clock_.catching_up = behind_ > 0 || (clock_.catching_up && backlog_) || (journal_ && !journal_->writable());
  if (!clock_.catching_up) clock_.uptime += now - clock_read_at_;
  clock_read_at_ = now;
  clock_.now = wall_time();
  return clock_;
}

bool Pipeline::execute(Job& job) {
  job.command.clock = read_clock();
  const bool changes_nothing = job.command.kind == Command::Kind::tick && engine_.empty();
  if (journal_ && !changes_nothing && !journal_->append(job.command)) return false;
  streamed_ += job.command.batch.bytes() - sizeof(Batch);
  Receipt receipt = engine_.run(job.command);
  complaints_->report(job.command.batch.origin, receipt);
  if (job.done) job.done(std::move(receipt));
  return true;
}

void Pipeline::tick() {
  ticked_at_ = steady_time();
  Job job;
  execute(job);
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
    } else if (!execute(job)) {
      job.done(std::nullopt);
    }
  }
  requests.clear();
}

void Pipeline::run() {
  std::deque<Job> requests;
  std::optional<Job> next;
  // Inputs open after this thread starts, and one may find a backlog. Until the first command, nothing is due.
  for (bool started = false;;) {
    std::unique_lock lock{mutex_};
    const bool blocked = journal_ && !journal_->writable();
    const auto has_work = [&] { return !requests_.empty() || (next ? impatient_ : !stream_.empty() || stopping_); };
    const Millis patience =
        blocked ? retry_interval : (engine_.busy() ? 0 : ticked_at_ + tick_interval - steady_time());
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
    const bool impatient = impatient_;
    if (stopping_ && !next && requests.empty()) break;
    lock.unlock();

    serve_requests(requests);
    if (next && (execute(*next) || impatient)) {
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
  if (journal_) journal_->close(engine_);
}

void Pipeline::add_samples(std::vector<ProcessSample>& samples) {
  if (journal_) journal_->add_samples(samples);
  const std::lock_guard lock{mutex_};
  samples.push_back(
      {"recalld_queue_bytes", "Decoded events that wait for the engine.", static_cast<double>(stream_bytes_)});
}

}  // namespace recalld
