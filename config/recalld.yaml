# recalld's defaults, spelled out. It runs the same with no config at all.
# Check a change with `recalld check-config FILE`; apply it with SIGHUP. docs/config.md has every key.

# /metrics, the API and the status page. Beyond loopback, see docs/operations.md.
listen: 127.0.0.1:19647

inputs:
  # Producers connect PUSH sockets here. POST /api/v1/events is always open too.
  - zmq_pull: tcp://127.0.0.1:19648

# For every model, unless it says otherwise under `models`.
defaults:
  # Durations slide over time, a number is that many last examples, and `all` never forgets.
  windows: [5m, 1h, 24h, 1000]
  # How long a prediction waits for its outcome, and the other way round.
  wait: 7d

limits:
  # About 43 million waiting binary predictions. Past it, the join keeps a sample of ids.
  join_memory: 2GiB
