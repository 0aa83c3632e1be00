# Two models with more than two classes.

models:
  pets:
    # `scores` is a list of logits, in this order.
    classes: [cat, dog, rabbit, fish]
    score_type: logit
    # Normal recall is known for one class, and learned for the others.
    recall_baseline: {cat: 0.92}
  intent:
    # It sends `predicted` and `confidence`, so its classes are learned from the stream.
    windows: [1h, 24h, all]
    # Page only for drops of more than five points.
    recall_tolerance: 0.05
