# Exports the whole fleet's figures, from the summaries that shards publish. Model settings come from the shards.

inputs:
  - kafka_summaries: 127.0.0.1:9092
    topics: [recalld-fleet]
