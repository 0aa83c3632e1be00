#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/stats/example.hpp"
#include "lib/stats/interval.hpp"

namespace recalld {

/// Watches one class's recall: a Bernoulli CUSUM against a baseline that is learned and never falls.
/// docs/drop-test.md has its error rates. Positives must come in the order of their predictions.
class DropTest {
 public:
  /// A baseline is the lower end of an interval of this many standard errors, or more.
  static constexpr double least_caution = 2.5;

  struct Rule {
    /// In place of a learned one.
    std::optional<double> baseline;
    double tolerance = 0.02;
  };

  void add(bool hit, Instant time, const Rule& rule);
  /// Starts from a baseline that was learned elsewhere.
  void inherit(double baseline) { learned_ = std::max(learned_, baseline); }
  /// Forgets the baseline and any drop, so that today's recall is learned as normal.
  void accept();
  void shift(const ClockShift& shift) { shift.move(since_); }

  [[nodiscard]] bool raised() const { return raised_; }
  [[nodiscard]] Figure baseline(const Rule& rule) const {
    return rule.baseline || learned_ <= 0 ? rule.baseline : learned_;
  }
  /// When the evidence for a drop began to build, and recall since then.
  [[nodiscard]] Instant since() const { return since_; }
  [[nodiscard]] Figure recall_since() const {
    return ratio(static_cast<double>(hits_since_), static_cast<double>(positives_since_));
  }
  [[nodiscard]] std::uint64_t drops() const { return drops_; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, learned_);
    fields(2, hits_);
    fields(3, positives_);
    fields(4, evidence_);
    fields(5, raised_);
    fields(6, since_);
    fields(7, hits_since_);
    fields(8, positives_since_);
    fields(9, drops_);
  }

 private:
  double learned_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t positives_ = 0;
  double evidence_ = 0;
  bool raised_ = false;
  Instant since_ = no_time;
  std::uint64_t hits_since_ = 0;
  std::uint64_t positives_since_ = 0;
  std::uint64_t drops_ = 0;

  // The log likelihood ratios, kept while the recall they test against stays the same.
  double tested_recall_ = -1;
  double hit_step_ = 0;
  double miss_step_ = 0;
};

/// The hits and misses that a test has seen, so that another process can test several shards' together.
struct HitHistory {
  static constexpr std::size_t kept = 16384;

  std::uint64_t hits = 0;
  std::uint64_t positives = 0;
  /// The last `kept` of them, a bit each, in a ring.
  std::vector<std::uint8_t> bits;

  void add(bool hit);
  /// The hits and misses since it stood at `earlier`. Those no longer kept are spread evenly.
  [[nodiscard]] std::vector<bool> after(const HitHistory& earlier) const;

  template <class Fields> void persist(Fields& fields) {
    fields(1, hits);
    fields(2, positives);
    fields.rows(3, bits);
  }
};

}  // namespace recalld
