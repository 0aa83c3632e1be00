# A fraud model whose labels take weeks, fed by a service that has its own field names.

inputs:
  - zmq_sub: tcp://127.0.0.1:5556
    topics: [scores, chargebacks]
    model: fraud
    fields:
      id: transaction.id
      score: risk
      actual: verdict

models:
  fraud:
    # Of two classes, the last is positive.
    classes: [legit, fraud]
    threshold: 0.8
    windows: [1h, 24h, 7d, 10000]
    # Reviews come in an hour and chargebacks in weeks. Nothing is judged before 30 days, so the quick labels cannot
    # flatter a window, and no chargeback by then means legit. A later one still corrects that.
    settle: 30d
    default_actual: legit
    wait: 90d
    segments: [country]
    # By actual class, then predicted class.
    costs:
      fraud: {legit: 120}
      legit: {fraud: 4}
