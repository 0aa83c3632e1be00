# promtool test rules recalld.rules.test.yml
#
# Each case feeds series that must raise the alert beside series that must not, and lists all that fires.
rule_files: [recalld.rules.yml]
evaluation_interval: 5m

tests:
  - name: a drop says how far and since when, and is not repeated by a shard
    interval: 5m
    input_series:
      - {series: 'recalld_role_info{instance="s",role="shard"}', values: 1x2}
      - {series: 'recalld_role_info{instance="m",role="merger"}', values: 1x2}
      - {series: 'classifier_recall_drop{instance="s",model="a",version="v7",class="1"}', values: 1 1 1}
      - {series: 'classifier_recall_since_drop{instance="s",model="a",version="v7",class="1"}', values: 0.1x2}
      - {series: 'classifier_recall_drop{instance="m",model="a",version="v7",class="1"}', values: 0 1 0}
      - {series: 'classifier_recall_baseline{instance="m",model="a",version="v7",class="1"}', values: 0.9x2}
      - {series: 'classifier_recall_since_drop{instance="m",model="a",version="v7",class="1"}', values: _ 0.6}
      - series: classifier_recall_drop_start_timestamp_seconds{instance="m",model="a",version="v7",class="1"}
        values: _ 240.5
    alert_rule_test:
      - {alertname: ClassifierRecallDrop, eval_time: 0m}
      - alertname: ClassifierRecallDrop
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, model: a, version: v7, class: "1"}
            exp_annotations:
              summary: Recall of a v7 has dropped
              description: Recall of class 1 fell from 0.900 to 0.600 since 1970-01-01 00:04:00 UTC.
              runbook: docs/alerts.md#classifierrecalldrop
      - {alertname: ClassifierRecallDrop, eval_time: 10m}

  - name: a drop fires from its gauge alone, outlasts a restart, and ends with its version
    interval: 5m
    input_series:
      - {series: 'classifier_recall_drop{instance="i",model="a\"b",class="1"}', values: 1 stale 1 stale}
      - {series: 'up{instance="i"}', values: _ 0 1 1}
    alert_rule_test:
      - alertname: ClassifierRecallDrop
        eval_time: 0m
        exp_alerts: &bare_drop
          - exp_labels: {severity: critical, model: a"b, class: "1"}
            exp_annotations:
              summary: Recall of a"b has dropped
              description: Recall of class 1 fell.
              runbook: docs/alerts.md#classifierrecalldrop
      - {alertname: ClassifierRecallDrop, eval_time: 5m, exp_alerts: *bare_drop}
      - {alertname: ClassifierRecallDrop, eval_time: 15m}

  - name: the floor goes by the upper end, once over all windows
    interval: 5m
    input_series:
      - {series: 'classifier_recall_upper{model="low",window="10m"}', values: 0.4x3}
      - {series: 'classifier_recall_upper{model="low",window="500"}', values: 0.45x3}
      - {series: 'classifier_class_recall_upper{model="low",window="10m",class="1"}', values: 0.4x3}
      - {series: 'classifier_class_recall_upper{model="pets",window="1h",class="cat"}', values: 0.3x3}
      - {series: 'classifier_class_recall_upper{model="pets",window="1h",class="dog"}', values: 0.9x3}
      - {series: 'classifier_recall_upper{model="strict",window="1h"}', values: 0.7x3}
      - {series: 'model:classifier_recall:floor{model="strict"}', values: 0.8x3}
      - {series: 'classifier_recall_upper{model="lenient",window="1h"}', values: 0.3x3}
      - {series: 'model:classifier_recall:floor{model="lenient"}', values: 0.2x3}
      - {series: 'classifier_recall{model="few",window="1h"}', values: 0.2x3}
      - {series: 'classifier_recall_upper{model="few",window="1h"}', values: 0.6x3}
      - {series: 'classifier_recall_upper{model="mended",window="all"}', values: 0.1x3}
      - {series: 'classifier_recall_upper{instance="s",model="few",window="1h"}', values: 0.1x3}
      - &shard {series: 'recalld_role_info{instance="s",role="shard"}', values: 1x12}
    alert_rule_test:
      - {alertname: ClassifierRecallUnderFloor, eval_time: 10m}
      - alertname: ClassifierRecallUnderFloor
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, model: low}
            exp_annotations:
              summary: Recall of low is under its floor
              description: Recall is at most 0.400, the upper end of its 95% interval.
              runbook: docs/alerts.md#classifierrecallunderfloor
          - exp_labels: {severity: warning, model: pets, class: cat}
            exp_annotations:
              summary: Recall of pets is under its floor
              description: Recall of class cat is at most 0.300, the upper end of its 95% interval.
              runbook: docs/alerts.md#classifierrecallunderfloor
          - exp_labels: {severity: warning, model: strict}
            exp_annotations:
              summary: Recall of strict is under its floor
              description: Recall is at most 0.700, the upper end of its 95% interval.
              runbook: docs/alerts.md#classifierrecallunderfloor

  - name: a segment is judged by recall if its model is binary, else by accuracy
    interval: 5m
    input_series:
      - {series: 'classifier_recall_lower{model="a",window="1h"}', values: 0.85x6}
      - {series: 'classifier_recall_upper{model="a",window="1h"}', values: 0.9x6}
      - {series: 'classifier_accuracy_lower{model="a",window="1h"}', values: 0.95x6}
      - {series: 'classifier_segment_recall_upper{model="a",window="1h",segment="c",value="DE"}', values: 0.6x6}
      - {series: 'classifier_segment_recall_upper{model="a",window="1h",segment="c",value="FR"}', values: 0.8x6}
      - {series: 'classifier_segment_accuracy_upper{model="a",window="1h",segment="c",value="US"}', values: 0.5x6}
      - {series: 'classifier_accuracy_lower{model="pets",window="1h"}', values: 0.85x6}
      - {series: 'classifier_segment_accuracy_upper{model="pets",window="1h",segment="c",value="DE"}', values: 0.6x6}
      - {series: 'classifier_recall_lower{instance="s",model="a",window="1h"}', values: 0.85x6}
      - series: classifier_segment_recall_upper{instance="s",model="a",window="1h",segment="c",value="FR"}
        values: 0.1x6
      - *shard
    alert_rule_test:
      - {alertname: ClassifierSegmentWorse, eval_time: 25m}
      - alertname: ClassifierSegmentWorse
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, model: a, segment: c, value: DE}
            exp_annotations:
              summary: a does worse where c is DE
              description: >-
                The segment's recall (accuracy, if the model is not binary) is at least 0.250 under the model's.
              runbook: docs/alerts.md#classifiersegmentworse
          - exp_labels: {severity: warning, model: pets, segment: c, value: DE}
            exp_annotations:
              summary: pets does worse where c is DE
              description: >-
                The segment's recall (accuracy, if the model is not binary) is at least 0.250 under the model's.
              runbook: docs/alerts.md#classifiersegmentworse

  - name: a constant model is no better than the majority; a good model of a rare class is
    interval: 5m
    input_series:
      - {series: 'classifier_accuracy{model="constant",window="1h"}', values: 0.9x6}
      - {series: 'classifier_majority_accuracy{model="constant",window="1h"}', values: 0.9x6}
      - {series: 'classifier_window_examples{model="constant",window="1h"}', values: 1000x6}
      - {series: 'classifier_accuracy{model="rare",window="1h"}', values: 0.97x6}
      - {series: 'classifier_majority_accuracy{model="rare",window="1h"}', values: 0.99x6}
      - {series: 'classifier_window_examples{model="rare",window="1h"}', values: 1000x6}
      - {series: 'classifier_mcc{model="rare",window="1h"}', values: 0.4x6}
      - {series: 'classifier_accuracy{model="few",window="1h"}', values: 0.5x6}
      - {series: 'classifier_majority_accuracy{model="few",window="1h"}', values: 0.9x6}
      - {series: 'classifier_window_examples{model="few",window="1h"}', values: 10x6}
      - {series: 'classifier_accuracy{model="one_class",window="1h"}', values: 1x6}
      - {series: 'classifier_majority_accuracy{model="one_class",window="1h"}', values: 1x6}
      - {series: 'classifier_window_examples{model="one_class",window="1h"}', values: 1000x6}
    alert_rule_test:
      - {alertname: ClassifierNoBetterThanMajority, eval_time: 25m}
      - alertname: ClassifierNoBetterThanMajority
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, model: constant}
            exp_annotations:
              summary: constant is no better than the majority class
              description: Accuracy is 0.900. Always answering the commonest class would do as well.
              runbook: docs/alerts.md#classifiernobetterthanmajority

  - name: estimates and drift need enough evidence
    interval: 5m
    input_series:
      - {series: 'classifier_estimated_recall_change_upper{model="a",window="1h"}', values: -0.1x12}
      - {series: 'classifier_estimated_recall_change_upper{model="a",window="24h"}', values: -0.06x12}
      - {series: 'classifier_estimated_recall_change_upper{model="few",window="1h"}', values: 0.02x12}
      - {series: 'classifier_estimated_recall_change_upper{instance="s",model="few",window="1h"}', values: -0.2x12}
      - {series: 'classifier_score_psi{model="a",window="1h"}', values: 0.4x12}
      - {series: 'classifier_window_predictions{model="a",window="1h"}', values: 5000x12}
      - {series: 'classifier_score_psi{model="few",window="1h"}', values: 0.9x12}
      - {series: 'classifier_window_predictions{model="few",window="1h"}', values: 30x12}
      - *shard
    alert_rule_test:
      - {alertname: ClassifierEstimatedRecallDrop, eval_time: 25m}
      - alertname: ClassifierEstimatedRecallDrop
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: Estimated recall of a has dropped
              description: Judged by scores alone, recall is at least 0.100 under the reference's.
              runbook: docs/alerts.md#classifierestimatedrecalldrop
      - {alertname: ClassifierScoreDrift, eval_time: 55m}
      - alertname: ClassifierScoreDrift
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: Scores of a have drifted
              description: The population stability index against the reference is 0.40.
              runbook: docs/alerts.md#classifierscoredrift

  - name: a stream that stops is one alert, and one quiet shard is none
    interval: 5m
    input_series:
      - {series: 'recalld_last_event_timestamp_seconds{model="a",kind="example"}', values: 0x2020}
      - {series: 'recalld_last_event_timestamp_seconds{instance="0",model="b",kind="prediction"}', values: 0x2020}
      - {series: 'recalld_last_event_timestamp_seconds{instance="1",model="b",kind="prediction"}', values: 0+300x2020}
    alert_rule_test:
      - {alertname: ClassifierPredictionsStopped, eval_time: 30m}
      - alertname: ClassifierPredictionsStopped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: Predictions of a have stopped
              description: The last one arrived 40m 0s ago.
              runbook: docs/alerts.md#classifierpredictionsstopped
      - {alertname: ClassifierLabelsStopped, eval_time: 30h}
      - {alertname: ClassifierPredictionsStopped, eval_time: 7d}

  - name: nightly predictions are expected, until a night is missed
    interval: 5m
    input_series:
      - series: recalld_last_event_timestamp_seconds{model="a",kind="prediction"}
        values: &three_nights 0x287 86400x287 172800x400
    alert_rule_test:
      - {alertname: ClassifierPredictionsStopped, eval_time: 73h}
      - alertname: ClassifierPredictionsStopped
        eval_time: 75h
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: Predictions of a have stopped
              description: The last one arrived 1d 3h 0m 0s ago.
              runbook: docs/alerts.md#classifierpredictionsstopped

  - name: steady labels are missed after an hour, nightly ones after a night
    interval: 5m
    input_series:
      - {series: 'recalld_last_event_timestamp_seconds{model="nightly",kind="prediction"}', values: 0+300x900}
      - {series: 'recalld_last_event_timestamp_seconds{model="nightly",kind="outcome"}', values: *three_nights}
      - {series: 'recalld_last_event_timestamp_seconds{model="steady",kind="prediction"}', values: 0+300x900}
      - series: recalld_last_event_timestamp_seconds{model="steady",kind="outcome"}
        values: 0+300x720 216000x24 223800+300x160
    alert_rule_test:
      - {alertname: ClassifierLabelsStopped, eval_time: 23h}
      - {alertname: ClassifierLabelsStopped, eval_time: 47h}
      - {alertname: ClassifierLabelsStopped, eval_time: 61h}
      - alertname: ClassifierLabelsStopped
        eval_time: 62h
        exp_alerts:
          - exp_labels: {severity: warning, model: steady}
            exp_annotations:
              summary: Labels of steady have stopped
              description: The last one arrived 2h 0m 0s ago. A drop in recall would go unseen.
              runbook: docs/alerts.md#classifierlabelsstopped
      - {alertname: ClassifierLabelsStopped, eval_time: 73h}
      - alertname: ClassifierLabelsStopped
        eval_time: 75h
        exp_alerts:
          - exp_labels: {severity: warning, model: nightly}
            exp_annotations:
              summary: Labels of nightly have stopped
              description: The last one arrived 1d 3h 0m 0s ago. A drop in recall would go unseen.
              runbook: docs/alerts.md#classifierlabelsstopped

  - name: unmatched outcomes show before and after their wait ends; early ones do not
    interval: 5m
    input_series:
      - {series: 'recalld_events_total{model="new",kind="outcome"}', values: 0+100x12}
      - {series: 'recalld_join_waiting{model="new",side="outcome"}', values: 0+100x12}
      - {series: 'recalld_events_total{model="old",kind="outcome"}', values: 0+100x12}
      - {series: 'recalld_join_waiting{model="old",side="outcome"}', values: 9000x12}
      - {series: 'recalld_join_results_total{model="old",result="orphaned"}', values: 0+50x12}
      - {series: 'recalld_events_total{model="early",kind="outcome"}', values: 0+100x12}
      - {series: 'recalld_join_waiting{model="early",side="outcome"}', values: 80x12}
      - {series: 'recalld_join_results_total{model="early",result="orphaned"}', values: 0+5x12}
    alert_rule_test:
      - {alertname: RecalldOutcomesUnmatched, eval_time: 25m}
      - alertname: RecalldOutcomesUnmatched
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, model: new}
            exp_annotations:
              summary: Outcomes of new match no prediction
              description: 100% of the last hour's outcomes found no prediction.
              runbook: docs/alerts.md#recalldoutcomesunmatched
          - exp_labels: {severity: warning, model: old}
            exp_annotations:
              summary: Outcomes of old match no prediction
              description: 50% of the last hour's outcomes found no prediction.
              runbook: docs/alerts.md#recalldoutcomesunmatched

  - name: new rejections and losses count, a first burst too; old ones and a stray line do not
    interval: 5m
    input_series:
      - {series: up, values: 1x9}
      - {series: 'recalld_rejected_events_total{reason="bad_json"}', values: 0x3 20+20x2 60x2}
      - {series: 'recalld_rejected_events_total{model="a",reason="bad_score"}', values: _x5 500x4}
      - {series: 'recalld_rejected_events_total{model="old",reason="bad_score"}', values: 900x9}
      - {series: 'recalld_rejected_events_total{model="stray",reason="bad_score"}', values: _x5 1x4}
      - {series: 'recalld_lost_messages_total{source="web"}', values: 0x4 7x4}
      - {series: 'recalld_lost_messages_total{source="old"}', values: 50x9}
    alert_rule_test:
      - {alertname: RecalldEventsRejected, eval_time: 10m}
      - alertname: RecalldEventsRejected
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, reason: bad_json}
            exp_annotations:
              summary: Events are rejected as bad_json
              description: About 60 lines in 15 minutes. The status page shows the latest.
              runbook: docs/alerts.md#recalldeventsrejected
          - exp_labels: {severity: warning, model: a, reason: bad_score}
            exp_annotations:
              summary: Events of a are rejected as bad_score
              description: About 500 lines in 15 minutes. The status page shows the latest.
              runbook: docs/alerts.md#recalldeventsrejected
      - {alertname: RecalldMessagesLost, eval_time: 20m}
      - alertname: RecalldMessagesLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, source: web}
            exp_annotations:
              summary: Messages from web were lost
              description: About 7 lines in 15 minutes never arrived.
              runbook: docs/alerts.md#recalldmessageslost

  - name: shedding on two shards is one alert
    interval: 5m
    input_series:
      - {series: 'recalld_join_sample_ratio{instance="0",model="a"}', values: 1 1 0.5 0.5}
      - {series: 'recalld_join_sample_ratio{instance="1",model="a"}', values: 1 1 0.25 0.25}
    alert_rule_test:
      - {alertname: RecalldShedding, eval_time: 5m}
      - alertname: RecalldShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: The join is full and samples a
              description: Only 25% of its ids are kept.
              runbook: docs/alerts.md#recalldshedding

  - name: a daemon is down when it fails scrapes or is no target, not when it restarts
    interval: 5m
    input_series:
      - {series: 'up{job="recalld",instance="i"}', values: 0 1 0 0 stale}
      - {series: 'up{job="other",instance="j"}', values: 0x5}
    alert_rule_test:
      - {alertname: RecalldDown, eval_time: 0m}
      - {alertname: RecalldDown, eval_time: 5m}
      - alertname: RecalldDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: recalld, instance: i}
            exp_annotations:
              summary: recalld at i cannot be scraped
              description: Its models are not being watched.
              runbook: docs/alerts.md#recallddown
      - alertname: RecalldDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, job: recalld}
            exp_annotations:
              summary: recalld cannot be scraped
              description: Its models are not being watched.
              runbook: docs/alerts.md#recallddown

  - name: state errors and failed reloads
    interval: 5m
    input_series:
      - {series: 'recalld_state_writable{instance="full"}', values: 1 1 0 0}
      - {series: 'recalld_state_errors_total{instance="full"}', values: 0 0 1 2}
      - {series: 'recalld_state_writable{instance="flaky"}', values: 1x3}
      - {series: 'recalld_state_errors_total{instance="flaky"}', values: 0 0 1 2}
      - {series: 'recalld_state_writable{instance="healed"}', values: 1x3}
      - {series: 'recalld_state_errors_total{instance="healed"}', values: 4x3}
      - {series: 'recalld_config_last_reload_successful{instance="i"}', values: 1 1 0 0}
    alert_rule_test:
      - {alertname: RecalldStateErrors, eval_time: 5m}
      - alertname: RecalldStateErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: full}
            exp_annotations:
              summary: recalld at full fails to write its state
              description: Posts are refused while the state cannot be written. The log names the file and the cause.
              runbook: docs/alerts.md#recalldstateerrors
          - exp_labels: {severity: critical, instance: flaky}
            exp_annotations:
              summary: recalld at flaky fails to write its state
              description: Posts are refused while the state cannot be written. The log names the file and the cause.
              runbook: docs/alerts.md#recalldstateerrors
      - {alertname: RecalldReloadFailed, eval_time: 5m}
      - alertname: RecalldReloadFailed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: i}
            exp_annotations:
              summary: recalld at i refused its new config
              description: It runs on the old one, and may not start after a restart.
              runbook: docs/alerts.md#recalldreloadfailed

  - name: a finding that lasts is one alert for a shard and its merger
    interval: 5m
    input_series:
      - {series: 'recalld_finding{instance="shard",model="m",kind="reused_ids"}', values: 1x4}
      - {series: 'recalld_finding{instance="merger",model="m",kind="reused_ids"}', values: 1x4}
      - {series: 'recalld_finding{instance="shard",model="m",kind="rejected_events"}', values: 1x4}
    alert_rule_test:
      - {alertname: RecalldFiguresInDoubt, eval_time: 10m}
      - alertname: RecalldFiguresInDoubt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, model: m, kind: reused_ids}
            exp_annotations:
              summary: The figures of m may mislead (reused_ids)
              description: The status page and the log give the likely cause, and what to do.
              runbook: docs/alerts.md#recalldfiguresindoubt

  - name: a command that was set aside is reported until its file is removed
    interval: 5m
    input_series:
      - {series: 'recalld_state_set_aside_commands{instance="i"}', values: 0 1 1 0}
    alert_rule_test:
      - {alertname: RecalldCommandSetAside, eval_time: 0m}
      - alertname: RecalldCommandSetAside
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: i}
            exp_annotations:
              summary: recalld at i failed on some events and set them aside
              description: "Commands set aside: 1. The figures lack their events. The log names the files."
              runbook: docs/alerts.md#recalldcommandsetaside
      - {alertname: RecalldCommandSetAside, eval_time: 15m}

  - name: Kafka's troubles are one alert for all shards, and catching up is none
    interval: 5m
    input_series:
      - {series: 'recalld_kafka_lag_records{instance="0",topic="a",partition="0"}', values: 60000+10000x4}
      - {series: 'recalld_kafka_lag_records{instance="1",topic="a",partition="1"}', values: 60000+10000x4}
      - {series: 'recalld_kafka_lag_records{instance="0",topic="shrinking",partition="0"}', values: 900000-10000x4}
      - {series: 'recalld_kafka_lag_records{instance="0",topic="small",partition="0"}', values: 10+10x4}
      - {series: 'recalld_kafka_input_up{instance="0",brokers="k:9092"}', values: 1 1 0 0}
      - {series: 'recalld_kafka_input_up{instance="1",brokers="k:9092"}', values: 1 1 0 0}
    alert_rule_test:
      - {alertname: RecalldKafkaLag, eval_time: 10m}
      - alertname: RecalldKafkaLag
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, topic: a}
            exp_annotations:
              summary: recalld falls behind on the topic a
              description: 200k records are unread.
              runbook: docs/alerts.md#recalldkafkalag
      - {alertname: RecalldKafkaInputDown, eval_time: 5m}
      - alertname: RecalldKafkaInputDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, brokers: "k:9092"}
            exp_annotations:
              summary: recalld cannot read from Kafka at k:9092
              description: The log gives the cause.
              runbook: docs/alerts.md#recalldkafkainputdown

  - name: a silent shard, then a missing merger
    interval: 5m
    input_series:
      - {series: 'recalld_shard_stale{shard="0/2"}', values: 0 0 1 1}
      - {series: 'recalld_shard_stale{shard="1/2"}', values: 0x3}
      - {series: 'recalld_role_info{instance="m",role="merger"}', values: 1x3 stale}
      - *shard
    alert_rule_test:
      - {alertname: RecalldShardStale, eval_time: 5m}
      - alertname: RecalldShardStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, shard: 0/2}
            exp_annotations:
              summary: Shard 0/2 has stopped publishing summaries
              description: The fleet's figures lack its recent examples.
              runbook: docs/alerts.md#recalldshardstale
      - {alertname: RecalldMergerMissing, eval_time: 15m}
      - alertname: RecalldMergerMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Shards of recalld are scraped, but no merger
              description: No alert on their models' quality can fire.
              runbook: docs/alerts.md#recalldmergermissing
