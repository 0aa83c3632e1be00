# Keep `defaults` and `models`, if you add them, the same as the merger's.
security:
  token_file: /run/secrets/recalld/token
inputs:
  - kafka: kafka:9092
    topics: [predictions, outcomes]  # keyed by id, with equal numbers of partitions
    shard: ordinal/3                 # the number that ends the pod's name
    summary_topic: recalld-fleet     # compacted
