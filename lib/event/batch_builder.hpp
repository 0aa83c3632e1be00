#pragma once

#include <memory>

#include "lib/base/names.hpp"
#include "lib/event/row.hpp"

namespace recalld {

/// Gives rows their meaning and collects them as a batch. One thread at a time.
class BatchBuilder final : public RowSink {
 public:
  /// `seed` keys the hash of ids, and must be that of the engine the batches are for.
  BatchBuilder(Mapping mapping, std::shared_ptr<const Settings> settings, std::uint64_t seed, std::string origin);

  [[gnu::flatten]] void add(Row& row, std::uint64_t line) override;
  [[gnu::noinline]] void reject(Reason reason, std::uint64_t line, std::string_view problem,
                                std::string_view found) override;

  /// The time of the rows that have none, in place of their arrival.
  void set_default_time(Instant time) { default_time_ = time; }
  /// For transports that keep no order between a producer's lines, and lose none.
  void ignore_sequence() { reads_sequence_ = false; }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Limits& limits() const { return settings_->limits; }
  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] const std::string& name(NameId id) const { return names_[id]; }
  /// Large enough that handing it over, and turning to each of its models, costs little per event.
  [[nodiscard]] bool full() const {
    return rows_ >= std::clamp<std::size_t>(32 * model_count_, 4096, 32768) || batch_.scores.size() >= 65536;
  }
  Batch take();

 private:
  /// Every batch starts with the names "0" and "1".
  static constexpr NameId class_zero = 1;
  static constexpr NameId class_one = 2;

  /// An event being read. Its own bit fields would be slow to fill one by one.
  struct Draft {
    std::uint64_t key = 0;
    double value = std::numeric_limits<double>::quiet_NaN();
    Instant time = no_time;
    NameId version = no_name;
    NameId predicted = no_name;
    NameId actual = no_name;
    bool is_confidence = false;
    bool is_prediction = false;
    Details details;
  };
  struct KnownModel {
    std::uint64_t seed = 0;
    const ModelSettings* settings = nullptr;
  };
  // Each of these returns false, or nothing, once it has rejected the row. `add` takes in all but those that most rows
  // do not need.
  bool read(Row& row, Draft& event);
  bool read_model(const Cell& cell);
  bool read_sequence(const Row& row);
  bool read_prediction(Row& row, Draft& event);
  bool read_actual(const Row& row, NameId& actual);
  bool read_class(std::string_view field, const Cell& cell, NameId& name);
  bool read_id(const Row& row, Draft& event);
  bool read_id_text(const Cell& cell);
  /// An id of several fields is their texts with `|` between them, and `\` before any `|` or `\` of their own.
  [[gnu::noinline]] bool read_id_parts(const Row& row);
  bool check_name(std::string_view field, const Cell& cell);
  [[gnu::noinline]] bool switch_model(const Cell& cell, std::string_view name);
  [[gnu::noinline]] bool read_segments(Row& row, Details& details);
  [[gnu::noinline]] std::optional<Instant> read_time(const Cell& cell);
  [[gnu::cold, gnu::noinline]] bool refuse(Reason reason, std::string_view field, std::string_view found,
                                           std::string_view expected);
  template <class Describe> [[gnu::cold, gnu::noinline]] void note_rejection(Reason reason, const Describe& describe);

  // In batch_builder_classes.cpp.
  [[gnu::noinline]] bool read_class_name(std::string_view field, const Cell& cell, NameId& name);
  [[gnu::noinline]] bool read_scores(Row& row, Details& details);
  [[gnu::noinline]] bool read_one_hot(const Row& row, NameId& actual);
  /// The class that the `index`th of some one-per-class columns stands for.
  [[nodiscard]] std::string_view column_class(const std::vector<Layout::Binding>& columns, std::size_t index) const;

  /// `guess` is compared first, and becomes the answer.
  NameId intern(std::string_view name, NameId& guess);
  void start();

  Mapping mapping_;
  std::shared_ptr<const Settings> settings_;
  std::uint64_t seed_;
  std::string origin_;
  Layout layout_;
  Instant default_time_ = no_time;
  bool reads_sequence_ = true;

  Batch batch_;
  Names names_;
  MessageBudget budget_;
  std::size_t rows_ = 0;
  /// By name, for the names that are models.
  std::vector<KnownModel> models_;
  std::size_t model_count_ = 0;

  // The row being read.
  std::uint64_t line_ = 0;
  std::string_view id_;
  std::string joined_id_;
  NameId model_ = no_name;

  NameId last_version_ = no_name;
  NameId last_source_ = no_name;
  std::vector<NameId> last_score_names_;
  std::uint32_t last_score_names_at_ = 0;
  std::string scratch_;
};

}  // namespace recalld
