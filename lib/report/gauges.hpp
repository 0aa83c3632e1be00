#pragma once

// The window gauges. Each is declared here and nowhere else: every format follows this table, and a test holds the docs
// to it.

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

namespace recalld {

struct Gauge {
  /// After `classifier_`.
  std::string_view name;
  /// Besides model, version and window.
  std::array<std::string_view, 4> labels;
  std::string_view help;
  /// It comes with `_lower` and `_upper`.
  bool interval = false;
};

inline constexpr auto gauges = std::to_array<Gauge>({
    {"window_examples", {}, "Examples in the window."},
    {"window_predictions", {}, "Predictions made in the window, labelled or not."},
    {"confusion", {"actual", "predicted"}, "Weight of the examples in a confusion cell."},
    {"accuracy", {}, "Share of decisions that were right.", true},
    {"majority_accuracy", {}, "Accuracy of always answering the commonest class."},
    {"balanced_accuracy", {}, "Mean recall over classes."},
    {"precision", {}, "Precision of the positive class, or the macro average.", true},
    {"recall", {}, "Recall of the positive class, or the macro average.", true},
    {"specificity", {}, "Specificity of the positive class, or the macro average.", true},
    {"false_positive_rate", {}, "False-positive rate of the positive class, or the macro average."},
    {"f1", {}, "F1 of the positive class, or the macro average."},
    {"weighted_precision", {}, "Precision averaged over classes by support."},
    {"weighted_f1", {}, "F1 averaged over classes by support."},
    {"mcc", {}, "Matthews correlation coefficient."},
    {"kappa", {}, "Cohen's kappa."},
    {"roc_auc", {}, "Area under the ROC curve; macro one-versus-rest if not binary.", true},
    {"roc_auc_max_error", {}, "The most that the exact AUC can differ from roc_auc."},
    {"average_precision", {}, "Average precision; macro one-versus-rest if not binary."},
    {"ks", {}, "Kolmogorov-Smirnov distance between the scores of the classes."},
    {"log_loss", {}, "Mean negative log probability of the actual class."},
    {"brier_score", {}, "Mean squared error of the probabilities."},
    {"calibration_error", {}, "Expected calibration error over ten equal bins."},
    {"class_support", {"class"}, "Weight of the examples of a class."},
    {"class_precision", {"class"}, "Precision of a class."},
    {"class_recall", {"class"}, "Recall of a class.", true},
    {"class_specificity", {"class"}, "Specificity of a class."},
    {"class_f1", {"class"}, "F1 of a class."},
    {"class_roc_auc", {"class"}, "Area under the ROC curve of a class against the rest."},
    {"class_average_precision", {"class"}, "Average precision of a class against the rest."},
    {"roc_curve", {"fpr"}, "Recall at a false-positive rate."},
    {"pr_curve", {"recall"}, "Precision at a recall."},
    {"threshold_for_recall", {"recall"}, "The highest threshold that reaches a recall."},
    {"segment_window_examples", {"segment", "value"}, "Examples with a segment value."},
    {"segment_confusion",
     {"segment", "value", "actual", "predicted"},
     "Weight in a confusion cell, for a segment value."},
    {"segment_misses",
     {"segment", "value"},
     "Weight of false negatives, or of wrong decisions if not binary, for a segment value."},
    {"segment_accuracy", {"segment", "value"}, "Accuracy for a segment value.", true},
    {"segment_precision", {"segment", "value"}, "Precision for a segment value."},
    {"segment_recall", {"segment", "value"}, "Recall for a segment value.", true},
    {"segment_f1", {"segment", "value"}, "F1 for a segment value."},
    {"segment_false_positive_rate", {"segment", "value"}, "False-positive rate for a segment value."},
    {"segment_roc_auc", {"segment", "value"}, "Area under the ROC curve for a segment value."},
    {"segment_log_loss", {"segment", "value"}, "Log loss for a segment value."},
    {"segment_traffic_share", {"segment", "value"}, "Share of the predictions that have a segment value."},
    {"segment_traffic_drift", {"segment", "value"}, "That share less its share in the reference."},
    {"estimated_accuracy", {}, "Accuracy expected from the scores alone.", true},
    {"estimated_precision", {}, "Precision expected from the scores alone.", true},
    {"estimated_recall", {}, "Recall expected from the scores alone.", true},
    {"estimated_f1", {}, "F1 expected from the scores alone.", true},
    {"estimated_roc_auc", {}, "ROC AUC expected from the scores alone.", true},
    {"estimated_recall_change", {}, "Estimated recall less the recall of the reference.", true},
    {"score_psi", {}, "Population stability index of the scores against the reference."},
    {"recall_drop_explained_ratio",
     {},
     "Share of a raised recall drop that the estimate shows too: 1 if the inputs moved."},
    {"restoring_threshold", {}, "The threshold that would restore baseline recall, while a drop is raised."},
    {"restoring_precision", {}, "Precision at that threshold."},
    {"paired_examples", {"against"}, "Examples that this version and another both scored."},
    {"paired_disagreement", {"against"}, "Share of those on which the two decided differently."},
    {"paired_recall_difference", {"against"}, "Recall less that of the other version, on the same ids.", true},
    {"paired_precision_difference", {"against"}, "Precision less that of the other version, on the same ids.", true},
    {"paired_log_loss_difference", {"against"}, "Log loss less that of the other version, on the same ids.", true},
    {"cost_per_example", {}, "Mean cost of the decisions."},
    {"cheapest_threshold", {}, "The threshold that would cost least."},
    {"cheapest_cost_per_example", {}, "Mean cost at that threshold."},
});

inline constexpr std::array<std::string_view, 3> bound_suffixes{"", "_lower", "_upper"};

/// A place in `gauges`, found by name when compiling.
struct GaugeId {
  consteval GaugeId(const char* name)  // NOLINT(google-explicit-constructor)
      : index(static_cast<std::size_t>(std::ranges::find(gauges, name, &Gauge::name) - gauges.begin())) {
    if (index == gauges.size()) throw std::logic_error("no such gauge");
  }

  std::size_t index;
};

}  // namespace recalld
