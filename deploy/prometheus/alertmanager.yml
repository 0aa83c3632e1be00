route:
  receiver: tickets
  # One notification for all the classes, versions and segments of a model.
  group_by: [alertname, job, namespace, model]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [severity = critical]
      receiver: pager

# Both discard what they get until you give them an integration, such as:
#   webhook_configs:
#     - url: https://pager.example.com/hook
receivers:
  - name: pager
  - name: tickets

# A cause mutes its symptoms.
inhibit_rules:
  - source_matchers: [alertname = ClassifierRecallDrop]
    target_matchers:
      - alertname =~ "Classifier(RecallUnderFloor|SegmentWorse|NoBetterThanMajority|EstimatedRecallDrop|ScoreDrift)"
    equal: [job, namespace, model, version]
  - source_matchers: [alertname = ClassifierEstimatedRecallDrop]
    target_matchers: [alertname = ClassifierScoreDrift]
    equal: [job, namespace, model, version]
  - source_matchers: [alertname =~ "Recalld(Down|KafkaInputDown)"]
    target_matchers:
      - alertname =~ "Recalld(ShardStale|MergerMissing|KafkaLag)|Classifier(Predictions|Labels)Stopped"
    equal: [job, namespace]
