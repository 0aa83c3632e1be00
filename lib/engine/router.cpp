#include "lib/engine/router.hpp"

#include <fmt/core.h>

#include <numeric>

#include "lib/base/text.hpp"
#include "lib/evaluate/findings.hpp"

namespace recalld {
namespace {

constexpr std::size_t recent_rejections_kept = 50;

/// An event of a batch, with its details.
struct Entry {
  const Details* details;
  std::uint32_t index;
  NameId model;
};

/// Each model's events together and in their order, so that its state is fetched from memory once.
std::vector<Entry> by_model(const Batch& batch) {
  static const Details no_details;
  std::vector<std::uint32_t> places(batch.names.size());
  for (const Event& event : batch.events) ++places[event.model];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  std::vector<Entry> entries(batch.events.size());
  const Details* details = batch.details.data();
  std::uint32_t index = 0;
  for (const Event& event : batch.events) {
    entries[places[event.model]++] = {event.has_details != 0 ? details++ : &no_details, index++,
                                      static_cast<NameId>(event.model)};
  }
  return entries;
}

/// The keys of the next few events, whose places in the index are on their way into the cache.
class Lookahead {
 public:
  Lookahead(const Index& index, const Batch& batch) : index_(&index), batch_(&batch) {}

  void start(std::span<const Entry> entries) {
    count_ = std::min(keys_.size(), entries.size());
    for (std::size_t at = 0; at < count_; ++at) keys_[at] = batch_->events[entries[at].index].key;
    for (const std::uint64_t key : keys()) index_->prefetch_bucket(key);
  }
  [[nodiscard]] std::span<const std::uint64_t> keys() const { return std::span{keys_}.first(count_); }

 private:
  const Index* index_;
  const Batch* batch_;
  std::array<std::uint64_t, Index::most_prefetched> keys_{};
  std::size_t count_ = 0;
};

}  // namespace

Model& Router::add_model(const std::string& name) {
  auto& model = models[name] = std::make_unique<Model>(name, context);
  model->configure();
  return *model;
}

void Router::remove_model(const std::string& name) {
  const auto entry = models.find(name);
  entry->second->join().table().clear();
  models.erase(entry);
}

Model* Router::model_for(Intake& intake) {
  const std::string& name = intake.name(intake.event().model);
  if (const auto found = models.find(name); found != models.end()) return found->second.get();
  if (models.size() < context.settings->limits.models) return &add_model(name);
  intake.refuse(Reason::over_limit, [&] {
    return fmt::format("model: found the new model {}; expected at most {} models (limits.models)", shown(name),
                       context.settings->limits.models);
  });
  return nullptr;
}

Receipt Router::apply(const Batch& batch) {
  Intake intake{batch};
  intake.arrival = context.driver->arrival_time();
  intake.rejected = batch.rejected;
  std::vector<bool> noted(batch.names.size());
  std::uint64_t accepted = batch.blank_lines;
  const std::vector<Entry> entries = by_model(batch);
  Model* model = nullptr;
  Lookahead ahead{context.index, batch};
  ahead.start(entries);
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (at % Index::most_prefetched == 0) {
      context.index.prefetch_records(ahead.keys(), [&] {
        if (model != nullptr) model->consume(&batch);
      });
      context.driver->make_room();
      ahead.start(std::span{entries}.subspan(at + ahead.keys().size()));
    }
    const Entry& entry = entries[at];
    intake.index = entry.index;
    intake.details = entry.details;
    if (model == nullptr) model = model_for(intake);
    if (model == nullptr) continue;
    if (model->add(intake)) ++accepted;
    if (at + 1 < entries.size() && entries[at + 1].model == entry.model) continue;

    model->consume(&batch);
    noted[entry.model] = true;
    model->note_rejected(intake, entry.model);
    context.driver->end_events(*model, entries.size());
    // A rejected line makes no model.
    const std::string& name = batch.names[entry.model];
    if (!std::exchange(model, nullptr)->has_events() && !context.settings->models.contains(name)) remove_model(name);
  }
  context.driver->make_room();
  sources_.follow(batch, context.settings->limits.sources);
  for (const auto& [key, lines] : intake.rejected) {
    const NameId name = key.first;
    if (noted[name]) continue;
    noted[name] = true;
    if (const auto found = models.find(batch.names[name]); found != models.end())
      found->second->note_rejected(intake, name);
  }
  return close_accounts(intake, accepted);
}

Receipt Router::close_accounts(Intake& intake, std::uint64_t accepted) {
  const Batch& batch = *intake.batch;
  Receipt receipt{accepted, 0, std::move(intake.rejections)};
  for (const auto& [key, lines] : intake.rejected) {
    const std::string& model = batch.names[key.first];
    rejected_[{models.contains(model) ? model : "", key.second}] += lines;
    receipt.rejected += lines;
  }
  receipt.rejections.insert(receipt.rejections.end(), batch.rejections.begin(), batch.rejections.end());
  std::ranges::stable_sort(receipt.rejections, {}, &Rejection::line);
  for (const auto& rejection :
       std::span{receipt.rejections}.last(std::min(receipt.rejections.size(), recent_rejections_kept))) {
    if (recent_rejections_.size() == recent_rejections_kept) recent_rejections_.pop_front();
    recent_rejections_.push_back({context.clock.now, batch.origin, rejection});
  }
  return receipt;
}

void Router::shift(const ClockShift& shift) {
  for (auto& [name, model] : models) model->shift(shift);
  for (RecentRejection& recent : recent_rejections_) shift.move(recent.time);
}

View Router::view(const std::optional<std::string>& only, Millis grace) const {
  View view{context.clock.now,
            {},
            rejected_,
            recent_rejections_,
            sources_.lost(),
            context.index.bytes,
            context.settings->limits.join_memory,
            {}};
  const Findings findings{models, context.clock, grace};
  for (const auto& [name, model] : models) {
    if (!only || name == *only) view.models.emplace_back(model->view()).findings = findings.of(*model);
  }
  return view;
}

void Router::check() const {
  require(std::ranges::all_of(rejected_, [](const auto& entry) { return is_reason(entry.first.second); }) &&
              std::ranges::all_of(recent_rejections_,
                                  [](const RecentRejection& recent) { return is_reason(recent.rejection.reason); }),
          "a rejection has no known reason");
}

}  // namespace recalld
