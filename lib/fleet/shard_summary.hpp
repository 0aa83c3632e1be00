#pragma once

// What a shard publishes: its time and `all` windows, counters and drop test hit_histories, with the names behind their
// ids.

#include "lib/evaluate/view.hpp"

namespace recalld {

struct ShardWindow {
  WindowSpec spec;
  std::string examples;
  std::string predictions;

  template <class Fields> void persist(Fields& fields) {
    fields(1, spec);
    fields(2, examples);
    fields(3, predictions);
  }
};

struct ShardVersion {
  std::string name;
  std::vector<ShardWindow> windows;
  Counters counters;
  std::vector<HitHistory> hit_histories;
  std::string reference;
  bool reference_is_learned = false;

  template <class Fields> void persist(Fields& fields) {
    fields(1, name);
    fields(2, windows);
    fields(3, counters);
    fields(4, hit_histories);
    fields(5, reference);
    fields(6, reference_is_learned);
  }
};

struct ShardModel {
  Schema schema;
  ModelSettings settings;
  std::vector<ShardVersion> versions;
  std::vector<Finding> findings;

  template <class Fields> void persist(Fields& fields) {
    fields(1, schema.class_names);
    fields(2, schema.classes);
    fields(3, schema.task);
    fields(4, schema.segments);
    fields(5, settings);
    fields(6, versions);
    fields(7, schema.scores_lapsed);
    fields(8, findings);
  }
};

struct ShardSummary {
  int shard = 0;
  int shards = 0;
  Instant time = 0;
  std::map<std::string, ShardModel> models;

  template <class Fields> void persist(Fields& fields) {
    fields(1, shard);
    fields(2, shards);
    fields(3, time);
    fields(4, models);
  }
};

std::string summarize_shard(const View& view, int shard, int shards);
/// Throws FormatError unless every id in it has a name, so that its users need not check.
ShardSummary read_shard_summary(std::string_view bytes);

}  // namespace recalld
