# Alerts for recalld, for Prometheus 2.42 or later. docs/alerts.md has a runbook entry for each.
#
# - A shard exports classifier_* for its share, which the merger exports again for the fleet. Hence the
#   `unless on (job, instance) recalld_role_info{role="shard"}` wherever such a series is read.
# - No rule names a window, and `window` is aggregated away, so that one incident is one alert whatever windows are
#   configured. `all` is skipped: it never forgets, so its alert would outlast the incident.
# - `job` and `namespace` are kept to tell deployments apart. A label that is absent, as `version` may be, does no harm.
groups:
  - name: recalld-models
    rules:
      # No `for`: the drop test has weighed the evidence already. The last value stands while the daemon cannot be
      # scraped, or a restart would resolve the alert and page again.
      - alert: ClassifierRecallDrop
        expr: |
          max by (job, namespace, model, version, class) (
            (classifier_recall_drop or (last_over_time(classifier_recall_drop[15m]) and on (job, instance) up == 0))
            unless on (job, instance) last_over_time(recalld_role_info{role="shard"}[15m])
          ) == 1
        labels:
          severity: critical
        annotations:
          summary: Recall of {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} has dropped
          description: >-
            {{ $own := printf "{job=%q,namespace=%q,model=%q,version=%q,class=%q}"
            $labels.job $labels.namespace $labels.model $labels.version $labels.class -}}
            {{ $own = print $own " unless on (job, instance) recalld_role_info{role='shard'}" -}}
            Recall of class {{ $labels.class }} fell
            {{- with print "classifier_recall_baseline" $own | query }}
            from {{ . | first | value | printf "%.3f" }}{{ end }}
            {{- with print "classifier_recall_since_drop" $own | query }}
            to {{ . | first | value | printf "%.3f" }}{{ end }}
            {{- with print "classifier_recall_drop_start_timestamp_seconds" $own | query }}
            since {{ (. | first | value | toTime).Format "2006-01-02 15:04:05 MST" }}{{ end }}.
          runbook: docs/alerts.md#classifierrecalldrop

      # The positive class of a binary model; every class of any other.
      - record: model:classifier_recall_upper:min
        expr: |
          min by (job, namespace, model, version, class) (
            (
              classifier_recall_upper{window!="all"}
              or (
                classifier_class_recall_upper{window!="all"}
                unless ignoring (class) (classifier_recall_upper or classifier_specificity_upper)
              )
            )
            unless on (job, instance) recalld_role_info{role="shard"}
          )

      # Record model:classifier_recall:floor{model} in a file of your own to give a model another floor.
      - alert: ClassifierRecallUnderFloor
        expr: |
          model:classifier_recall_upper:min < on (model) group_left () model:classifier_recall:floor
          or (model:classifier_recall_upper:min < 0.5 unless on (model) model:classifier_recall:floor)
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: Recall of {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} is under its floor
          description: >-
            Recall{{ with $labels.class }} of class {{ . }}{{ end }} is at most {{ printf "%.3f" $value }},
            the upper end of its 95% interval.
          runbook: docs/alerts.md#classifierrecallunderfloor

      # A binary model's accuracy follows each segment's share of positives, so it is judged by recall alone.
      - alert: ClassifierSegmentWorse
        expr: |
          max by (job, namespace, model, version, segment, value) (
            (
              classifier_recall_lower{window!="all"}
                - ignoring (segment, value) group_right () classifier_segment_recall_upper
              or (
                classifier_accuracy_lower{window!="all"}
                unless (classifier_recall_upper or classifier_specificity_upper)
              ) - ignoring (segment, value) group_right () classifier_segment_accuracy_upper
            )
            unless on (job, instance) recalld_role_info{role="shard"}
          ) > 0.1
        for: 30m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} does worse where
            {{ $labels.segment }} is {{ $labels.value }}
          description: >-
            The segment's recall (accuracy, if the model is not binary) is at least {{ printf "%.3f" $value }}
            under the model's.
          runbook: docs/alerts.md#classifiersegmentworse

      # A good model of a rare class often trades accuracy for recall; its MCC tells it from one that knows nothing.
      - alert: ClassifierNoBetterThanMajority
        expr: |
          min by (job, namespace, model, version) (
            classifier_accuracy{window!="all"} <= (classifier_majority_accuracy < 1)
            and classifier_window_examples >= 500
            unless classifier_mcc > 0.1
            unless on (job, instance) recalld_role_info{role="shard"}
          )
        for: 30m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} is no better than the majority class
          description: >-
            Accuracy is {{ printf "%.3f" $value }}. Always answering the commonest class would do as well.
          runbook: docs/alerts.md#classifiernobetterthanmajority

      - alert: ClassifierEstimatedRecallDrop
        expr: |
          -min by (job, namespace, model, version) (
            classifier_estimated_recall_change_upper{window!="all"}
            unless on (job, instance) recalld_role_info{role="shard"}
          ) > 0.05
        for: 30m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: Estimated recall of {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} has dropped
          description: Judged by scores alone, recall is at least {{ printf "%.3f" $value }} under the reference's.
          runbook: docs/alerts.md#classifierestimatedrecalldrop

      # PSI has no interval, and is large by chance in a small sample.
      - alert: ClassifierScoreDrift
        expr: |
          max by (job, namespace, model, version) (
            classifier_score_psi{window!="all"}
            and classifier_window_predictions >= 1000
            unless on (job, instance) recalld_role_info{role="shard"}
          ) > 0.25
        for: 1h
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: Scores of {{ $labels.model }}{{ with $labels.version }} {{ . }}{{ end }} have drifted
          description: The population stability index against the reference is {{ printf "%.2f" $value }}.
          runbook: docs/alerts.md#classifierscoredrift

  # The merger exports no per-model recalld_* series, so these add up over shards as they are.
  - name: recalld-stream
    rules:
      # An example is both a prediction and a label.
      - record: model:recalld_silence:seconds
        expr: time() - max by (job, namespace, model) (recalld_last_event_timestamp_seconds{kind!="outcome"})
        labels:
          side: prediction
      - record: model:recalld_silence:seconds
        expr: time() - max by (job, namespace, model) (recalld_last_event_timestamp_seconds{kind!="prediction"})
        labels:
          side: label

      # Twice the longest silence of a whole earlier day, but no more than 26 hours: a nightly batch that is two hours
      # late. That day ends 26 hours ago, so that a silence is never judged against itself.
      - record: model:recalld_tolerated_silence:seconds
        expr: |
          clamp_max(2 * max_over_time(model:recalld_silence:seconds[1d] offset 26h), 26 * 3600)
          and model:recalld_silence:seconds offset 50h

      # After a week the model is taken to be retired.
      - alert: ClassifierPredictionsStopped
        expr: |
          max without (side) (
            model:recalld_silence:seconds{side="prediction"} > 30 * 60 < 7 * 86400
            unless model:recalld_silence:seconds <= model:recalld_tolerated_silence:seconds
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Predictions of {{ $labels.model }} have stopped
          description: The last one arrived {{ humanizeDuration $value }} ago.
          runbook: docs/alerts.md#classifierpredictionsstopped

      # Until their rhythm is known, labels are taken to be nightly. Where predictions ended with them, the alert
      # above speaks for both.
      - alert: ClassifierLabelsStopped
        expr: |
          max without (side) (
            (
              model:recalld_silence:seconds{side="label"} > 26 * 3600
              or model:recalld_silence:seconds{side="label"} > 3600 > model:recalld_tolerated_silence:seconds
            )
            > ignoring (side) ((model:recalld_silence:seconds{side="prediction"} < 7 * 86400) + 30 * 60)
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Labels of {{ $labels.model }} have stopped
          description: The last one arrived {{ humanizeDuration $value }} ago. A drop in recall would go unseen.
          runbook: docs/alerts.md#classifierlabelsstopped

      # An outcome is counted as orphaned only when its wait ends, days later. The growth of those waiting shows now.
      - alert: RecalldOutcomesUnmatched
        expr: |
          (
            sum by (job, namespace, model) (
              increase(recalld_join_results_total{result="orphaned"}[1h])
              or delta(recalld_join_waiting{side="outcome"}[1h])
            ) >= 20
          ) / sum by (job, namespace, model) (increase(recalld_events_total{kind="outcome"}[1h]) > 0) > 0.2
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Outcomes of {{ $labels.model }} match no prediction
          description: "{{ humanizePercentage $value }} of the last hour's outcomes found no prediction."
          runbook: docs/alerts.md#recalldoutcomesunmatched

      # A model's series appears at its first rejection, and increase() does not see a series' first value.
      - alert: RecalldEventsRejected
        expr: |
          sum by (job, namespace, model, reason) (
            (recalld_rejected_events_total unless recalld_rejected_events_total offset 15m)
              and on (job, instance) up offset 15m == 1
            or increase(recalld_rejected_events_total[15m])
          ) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Events{{ with $labels.model }} of {{ . }}{{ end }} are rejected as {{ $labels.reason }}
          description: About {{ printf "%.0f" $value }} lines in 15 minutes. The status page shows the latest.
          runbook: docs/alerts.md#recalldeventsrejected

      # Unmatched outcomes and rejected lines have alerts of their own.
      - alert: RecalldFiguresInDoubt
        expr: max by (job, namespace, model, kind) (recalld_finding{kind!~"unmatched_outcomes|rejected_events"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The figures of {{ $labels.model }} may mislead ({{ $labels.kind }})
          description: The status page and the log give the likely cause, and what to do.
          runbook: docs/alerts.md#recalldfiguresindoubt

      - alert: RecalldMessagesLost
        expr: sum by (job, namespace, source) (increase(recalld_lost_messages_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Messages from {{ $labels.source }} were lost
          description: About {{ printf "%.0f" $value }} lines in 15 minutes never arrived.
          runbook: docs/alerts.md#recalldmessageslost

      - alert: RecalldShedding
        expr: min by (job, namespace, model) (recalld_join_sample_ratio) < 1
        for: 5m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: The join is full and samples {{ $labels.model }}
          description: Only {{ humanizePercentage $value }} of its ids are kept.
          runbook: docs/alerts.md#recalldshedding

  - name: recalld-daemon
    rules:
      - alert: RecalldDown
        expr: up{job="recalld"} == 0 or absent(up{job="recalld"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: recalld{{ with $labels.instance }} at {{ . }}{{ end }} cannot be scraped
          description: Its models are not being watched.
          runbook: docs/alerts.md#recallddown

      - alert: RecalldStateErrors
        expr: recalld_state_writable == 0 or increase(recalld_state_errors_total[10m]) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: recalld at {{ $labels.instance }} fails to write its state
          description: Posts are refused while the state cannot be written. The log names the file and the cause.
          runbook: docs/alerts.md#recalldstateerrors

      # It lasts until the files are removed, because a restart that follows the fault must not hide it.
      - alert: RecalldCommandSetAside
        expr: recalld_state_set_aside_commands > 0
        labels:
          severity: warning
        annotations:
          summary: recalld at {{ $labels.instance }} failed on some events and set them aside
          description: "Commands set aside: {{ $value }}. The figures lack their events. The log names the files."
          runbook: docs/alerts.md#recalldcommandsetaside

      - alert: RecalldReloadFailed
        expr: recalld_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: recalld at {{ $labels.instance }} refused its new config
          description: It runs on the old one, and may not start after a restart.
          runbook: docs/alerts.md#recalldreloadfailed

      # A backlog that shrinks is a daemon catching up.
      - alert: RecalldKafkaLag
        expr: |
          sum by (job, namespace, topic) (recalld_kafka_lag_records) > 100000
          unless sum by (job, namespace, topic) (delta(recalld_kafka_lag_records[10m])) < 0
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: recalld falls behind on the topic {{ $labels.topic }}
          description: "{{ humanize $value }} records are unread."
          runbook: docs/alerts.md#recalldkafkalag

      - alert: RecalldKafkaInputDown
        expr: min by (job, namespace, brokers) (recalld_kafka_input_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: recalld cannot read from Kafka at {{ $labels.brokers }}
          description: The log gives the cause.
          runbook: docs/alerts.md#recalldkafkainputdown

      - alert: RecalldShardStale
        expr: max by (job, namespace, shard) (recalld_shard_stale) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Shard {{ $labels.shard }} has stopped publishing summaries
          description: The fleet's figures lack its recent examples.
          runbook: docs/alerts.md#recalldshardstale

      # The model alerts skip shards, so without a merger they would be silent for ever.
      - alert: RecalldMergerMissing
        expr: |
          count by (job, namespace) (recalld_role_info{role="shard"})
          unless on (namespace) recalld_role_info{role="merger"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Shards of recalld are scraped, but no merger
          description: No alert on their models' quality can fire.
          runbook: docs/alerts.md#recalldmergermissing
