#pragma once

// What a shard publishes: its time and `all` windows, counters and drop test trails, with the names behind their ids.

#include "lib/engine/view.hpp"

namespace recalld {

struct ShardWindow {
  WindowSpec spec;
  std::string examples;
  std::string predictions;

  template <class Archive> void serialize(Archive& archive) { archive(spec, examples, predictions); }
};

struct ShardVersion {
  std::string name;
  std::vector<ShardWindow> windows;
  Counters counters;
  std::vector<Trail> trails;
  std::string reference;
  bool reference_is_learned = false;

  template <class Archive> void serialize(Archive& archive) {
    archive(name, windows, counters, trails, reference, reference_is_learned);
  }
};

struct ShardModel {
  Schema schema;
  ModelSettings settings;
  std::vector<ShardVersion> versions;

  template <class Archive> void serialize(Archive& archive) {
    archive(schema.class_names, schema.classes, schema.positive, schema.segments, settings, versions);
  }
};

struct ShardSummary {
  int shard = 0;
  int shards = 0;
  Instant time = 0;
  std::map<std::string, ShardModel> models;

  template <class Archive> void serialize(Archive& archive) { archive(shard, shards, time, models); }
};

std::string summarize_shard(const View& view, int shard, int shards);
/// Throws FormatError unless every id in it has a name, so that its users need not check.
ShardSummary read_shard_summary(std::string_view bytes);

}  // namespace recalld
