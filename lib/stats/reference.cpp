#include "lib/stats/reference.hpp"

#include "lib/stats/decisions.hpp"

namespace recalld {

Reference::Scores::Scores(const Ranking& ranking, double size) : map(ranking, size) {
  const double total = ranking.positives + ranking.negatives;
  double passed = 0;
  ranking.descend([&](const Slice& slice, double positives, double negatives) {
    const double deciles = std::floor(((positives + negatives + slice.weight()) / total * 10) + 1e-9);
    if (deciles > passed && deciles < 10) edges.push_back(slice.low);
    passed = deciles;
  });
  std::ranges::reverse(edges);
  for (const Slice& part : ranking.between(edges)) shares.push_back(part.weight() / total);
}

const Reference::Scores* Reference::scores(ClassId id, Task task) const {
  std::call_once(prepared_, [this] {
    const double size = effective_size(summary_->overall.confusion.total());
    const auto prepare = [size](const Ranking& ranking) {
      return size <= 0 || ranking.slices.empty() ? std::nullopt : std::optional{Scores{ranking, size}};
    };
    binary_ = prepare(Ranking{summary_->overall.histogram});
    while (by_class_.size() < summary_->class_histograms.size())
      by_class_.push_back(prepare(summary_->ranking(static_cast<ClassId>(by_class_.size()), {})));
  });
  if (!task.is_binary() && id >= by_class_.size()) return nullptr;
  const auto& found = task.is_binary() ? binary_ : by_class_[id];
  return found ? &*found : nullptr;
}

}  // namespace recalld
