#pragma once

#include <boost/container/flat_map.hpp>

#include "lib/report/figures.hpp"

namespace recalld {

/// What is kept of a period once it is over: its gauges that have no further label.
struct PeriodRow {
  PeriodRow(const Schema& schema, std::string version_name, const Period& period, const Figures& figures)
      : model(schema.model),
        version(std::move(version_name)),
        timed(period.start != no_time),
        start(timed ? format_time(period.start) : std::to_string(period.first)),
        end(timed ? format_time(period.end) : std::to_string(period.last)),
        dropped(period.dropped) {
    for (const Sample& sample : figures.samples()) {
      if (gauges[sample.gauge].labels[0].empty()) values[{sample.gauge, sample.bound}] = sample.value;
    }
  }

  [[nodiscard]] Figure get(std::size_t gauge, std::size_t bound = 0) const {
    const auto found = values.find({gauge, bound});
    return found == values.end() ? std::nullopt : Figure{found->second};
  }

  std::string model;
  std::string version;
  bool timed;
  /// Times, or else the numbers of the first and last prediction.
  std::string start;
  std::string end;
  bool dropped;
  /// By gauge and bound.
  boost::container::flat_map<std::pair<std::size_t, std::size_t>, double> values;
};

}  // namespace recalld
