security:
  token_file: /run/secrets/recalld/token
inputs:
  - kafka_summaries: kafka:9092
    topics: [recalld-fleet]
