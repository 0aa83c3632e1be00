#pragma once

#include <algorithm>

#include "lib/event/batch.hpp"

namespace recalld {

/// Counts the lines that producers numbered and that never arrived.
class Sources {
 public:
  void follow(const Batch& batch, std::size_t limit) {
    for (const SequenceRun& run : batch.runs) {
      const auto [entry, is_new] = sources_.try_emplace(batch.names[run.source]);
      Source& source = entry->second;
      if (!is_new && run.first > source.last) source.lost += run.first - source.last - 1;
      source.last = run.last;
      source.heard = ++runs_;
      if (sources_.size() > limit) forget_quietest();
    }
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> lost() const {
    std::vector<std::pair<std::string, std::uint64_t>> lost;
    lost.reserve(sources_.size());
    for (const auto& [name, source] : sources_) lost.emplace_back(name, source.lost);
    return lost;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, sources_);
    fields(2, runs_);
  }

 private:
  struct Source {
    std::uint64_t last = 0;
    std::uint64_t lost = 0;
    /// The number of the run in which it was last heard.
    std::uint64_t heard = 0;

    template <class Fields> void persist(Fields& fields) {
      fields(1, last);
      fields(2, lost);
      fields(3, heard);
    }
  };

  /// Producers come and go. The quietest tenth leave together, so that each costs little.
  void forget_quietest() {
    std::vector<std::uint64_t> heard;
    heard.reserve(sources_.size());
    for (const auto& [name, source] : sources_) heard.push_back(source.heard);
    const auto cut = heard.begin() + static_cast<std::ptrdiff_t>(heard.size() / 10);
    std::ranges::nth_element(heard, cut);
    std::erase_if(sources_, [&](const auto& entry) { return entry.second.heard <= *cut; });
  }

  std::map<std::string, Source, std::less<>> sources_;
  std::uint64_t runs_ = 0;
};

}  // namespace recalld
