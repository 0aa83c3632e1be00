# One of three shards. Each reads its share of both topics, which must be keyed by id and have equal partition counts.
# docs/scaling.md explains; kafka-merger.yaml is the instance that adds them up.

inputs:
  - kafka: 127.0.0.1:9092
    topics: [predictions, outcomes]
    # In a StatefulSet, `ordinal/3` takes the number from the pod's name.
    shard: 0/3
    # A compacted topic.
    summary_topic: recalld-fleet
    # Passed to librdkafka. Secrets go under `property_files`, as paths.
    properties:
      group.id: recalld
