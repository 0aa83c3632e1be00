#pragma once

#include <span>
#include <vector>

#include "lib/stats/example.hpp"
#include "lib/stats/histogram.hpp"

namespace recalld {

/// A histogram for each class against the rest.
///
/// A thousand of them do not fit the cache, so examples gather in rows and each histogram then takes its column in one
/// go. It sees the same scores in the same order whenever that happens.
class ClassHistograms {
 public:
  /// `scores` are by class id; NaN for an id that is no class.
  void add(std::span<const double> scores, ClassId actual, double weight);
  /// Merges one of `other`'s classes into the class `id`, keeping `detail` times the usual number of bins.
  void merge(ClassId id, const ClassHistograms& other, ClassId other_id, double detail);
  void freeze(double detail);

  [[nodiscard]] std::size_t size() const { return histograms_.size(); }
  [[nodiscard]] bool empty() const { return histograms_.empty(); }

  /// Calls `read` with a class's histogram, and returns what it does.
  template <class Read> auto with(std::size_t id, const Read& read) const {
    if (id >= size()) return read(Histogram{});
    if (rows_.empty()) return read(histograms_[id]);
    Histogram whole = histograms_[id];
    add_column(id, whole);
    return read(whole);
  }

  template <class Fields> void persist(Fields& fields) {
    if constexpr (Fields::loading) {
      fields(1, histograms_);
    } else {
      fields.objects(1, size(), [&](std::size_t id) {
        with(id, [&](const Histogram& histogram) { const_cast<Histogram&>(histogram).persist(fields); });
      });
    }
  }

 private:
  struct Row {
    double weight = 0;
    ClassId actual = no_class;
  };

  [[nodiscard]] std::size_t bins(double detail = 1) const;
  void add_column(std::size_t id, Histogram& histogram) const;
  void flush();

  std::vector<Histogram> histograms_;
  std::vector<Row> rows_;
  /// `size()` for each row.
  std::vector<double> scores_;
};

}  // namespace recalld
