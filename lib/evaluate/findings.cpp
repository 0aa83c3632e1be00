#include "lib/evaluate/findings.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace recalld {
namespace {

constexpr double often = 0.2;
constexpr std::string_view give_rounds_ids =
    "give each case an id of its own, such as `fields: {id: [customer, day]}` (--field id=customer,day), or give each "
    "outcome its prediction's `time`.";

std::string percent(double share) {
  return share < 0.01 ? "Under 1%" : fmt::format("{:.0f}%", std::floor(100 * share));
}

/// The same for two spellings of a model's name.
std::string spelling_key(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key, [](char character) { return std::string_view{"-_. "}.find(character) != std::string_view::npos; });
  return key;
}

std::string rejected_events(const Evidence& evidence) {
  if (!evidence.rejected.reaches(0.1)) return "";
  return fmt::format(
      "{} of its recent lines were rejected, lately as {}, so the figures are of the rest alone. Each rejection's "
      "message says what was expected.",
      percent(evidence.rejected.share()), name_of(evidence.rejection_reason));
}

std::string reused_ids(const Evidence& evidence) {
  if (evidence.rounded_ids.reaches(0.01)) {
    return "Ids written like 9.91210E+15 come back. They have lost digits, as they do in a spreadsheet, so different "
           "cases share an id and take each other's labels. Export the ids again, as text.";
  }
  std::string cause;
  if (evidence.backdated.reaches(often)) {
    cause = "outcomes are often dated before a prediction that they may be meant for, and then label the one before it";
  } else if (evidence.after_several.reaches(often)) {
    cause = "an outcome often follows several predictions of one version, and then labels them all";
  } else if (evidence.untimed.reaches(often)) {
    cause =
        "a side has no `time`, so an outcome labels whichever prediction arrived last before it, and equal predictions "
        "count once";
  } else if (evidence.corrections.reaches(often)) {
    cause =
        "labels often correct one another, so only the last one counts, and equal predictions with no `time` count "
        "once";
  }
  return cause.empty() ? "" : fmt::format("Ids come back, and {}. If that is not meant, {}", cause, give_rounds_ids);
}

std::string two_vocabularies(const Classes& classes) {
  std::vector<std::string> only_decided;
  std::vector<std::string> only_labelled;
  Classes::Use apart;
  for (const ClassId id : classes.order()) {
    const Classes::Use& use = classes.uses()[id];
    if ((use.decisions > 0) == (use.labels > 0)) continue;
    (use.decisions > 0 ? only_decided : only_labelled).push_back(classes.names()[id]);
    apart = {apart.decisions + use.decisions, apart.labels + use.labels};
  }
  const Classes::Use& all = classes.all_uses();
  const bool both_bits = classes.order().size() == 2 && classes.contains(0) && classes.contains(1);
  if (both_bits || std::min(all.decisions, all.labels) < 10 || 2 * apart.decisions <= all.decisions ||
      2 * apart.labels <= all.labels) {
    return "";
  }
  return fmt::format(
      "The decisions are {} and the labels are {}, so they cannot agree. Say which is which with the model setting "
      "`aliases: {{DECISION: LABEL}}`, and in a daemon raise `generation` to count afresh.",
      shown_list(only_decided), shown_list(only_labelled));
}

using ClassTest = std::function<bool(ClassId)>;

constexpr std::string_view drop_strays =
    "If they are mistakes, leave them out of `classes` (--classes), and they will be rejected; a label that is not "
    "known "
    "yet should be null.";

/// Beside a named positive class, the others are strays only if they are rare.
std::string strays_beside_positive(const Classes& classes, const ClassTest& is_current) {
  const ClassId negative = classes.scored_class() == 1 && classes.contains(0) ? 0 : classes.main_negative();
  std::vector<std::string> strays;
  std::int64_t uses = 0;
  for (const ClassId id : classes.order()) {
    if (id == classes.scored_class() || id == negative) continue;
    uses += classes.uses()[id].total();
    if (is_current(id)) strays.push_back(classes.names()[id]);
  }
  if (strays.empty() || 20 * uses > classes.all_uses().total()) return "";
  return fmt::format("Nearly all decisions and labels are {} or {}. A few are {}, and count as not positive. {}",
                     shown(classes.names()[negative]), shown(classes.names()[classes.scored_class()]),
                     shown_list(strays), drop_strays);
}

/// The decisions have just two classes and the labels more, or the other way round.
std::string strays_on_one_side(const Classes& classes, const ClassTest& is_current) {
  for (const auto side : {&Classes::Use::decisions, &Classes::Use::labels}) {
    std::vector<std::string> usual;
    std::vector<std::string> strays;
    for (const ClassId id : classes.order()) {
      if (classes.uses()[id].*side > 0) {
        usual.push_back(classes.names()[id]);
      } else if (is_current(id)) {
        strays.push_back(classes.names()[id]);
      }
    }
    if (usual.size() != 2 || strays.empty() || classes.all_uses().*side < 20) continue;
    const bool decided = side == &Classes::Use::decisions;
    return fmt::format(
        "All {} are {} or {}, but some {} are {}, so the figures are averages over all of these. {} If they are real, "
        "list them there too.",
        decided ? "decisions" : "labels", shown(usual[0]), shown(usual[1]), decided ? "labels" : "decisions",
        shown_list(strays), drop_strays);
  }
  return "";
}

/// `since` is the uptime from which a class may still be in a window.
std::string class_mismatch(const Classes& classes, Millis since) {
  if (classes.fixed()) return "";
  if (std::string message = two_vocabularies(classes); !message.empty()) return message;
  const auto is_current = [&](ClassId id) {
    return classes.uses()[id].total() > 0 && classes.uses()[id].last_seen >= since;
  };
  if (const auto& twins = classes.lookalikes(); twins && is_current(twins->first) && is_current(twins->second)) {
    return fmt::format(
        "{} and {} count as two classes, and differ only in letter case or Unicode form. Send one spelling, or make "
        "them one with the model setting `aliases`, and in a daemon raise `generation` to count afresh.",
        shown(classes.names()[twins->first]), shown(classes.names()[twins->second]));
  }

  return classes.task().is_binary() ? strays_beside_positive(classes, is_current)
                                    : strays_on_one_side(classes, is_current);
}

Millis longest_window(const ModelSettings& settings) {
  Millis longest = hour;
  for (const WindowSpec& window : settings.windows) {
    if (window.kind != WindowSpec::Kind::count)
      longest = std::max(longest, window.kind == WindowSpec::Kind::all ? end_of_time : window.size);
  }
  return longest;
}

}  // namespace

Findings::Findings(const ModelMap& models, const Clock& clock, Millis grace) : clock_(&clock), grace_(grace) {
  for (const auto& [name, model] : models) {
    if (model->events(EventKind::prediction) > 0) {
      if (model->events(EventKind::outcome) == 0) without_outcomes_.push_back(name);
    } else if (has_unmatched(*model)) {
      without_predictions_.emplace(spelling_key(name), name);
    }
  }
}

bool Findings::has_unmatched(const Model& model) const {
  const Evidence& evidence = model.evidence();
  return evidence.many_unmatched() && clock_->uptime - evidence.unmatched_since.value_or(clock_->uptime) >= grace_;
}

std::string Findings::unmatched_outcomes(const Model& model) const {
  const bool predicts = model.events(EventKind::prediction) > 0;
  if (!has_unmatched(model)) {
    if (!predicts || without_predictions_.empty()) return "";
    const auto twin = without_predictions_.find(spelling_key(model.name()));
    if (twin == without_predictions_.end()) return "";
    return fmt::format(
        "Outcomes that look like its own come under the model name {}, and match nothing. Send the same `model` on "
        "both "
        "sides.",
        shown(twin->second));
  }
  const std::string lead =
      percent(model.evidence().unmatched.share()) + " of its recent outcomes matched no prediction";
  if (predicts) {
    return lead +
           ", so the figures leave them out. Check that both sides send the same id, in the same spelling. It also "
           "happens when the predictions were never sent, are older than `wait`, or were shed.";
  }
  if (without_outcomes_.empty())
    return lead + ": it has none that wait for one. Check that they are sent, under the same model name.";
  return fmt::format("{}: it has none, while these models have no outcomes: {}. Send the same `model` on both sides.",
                     lead, shown_list(without_outcomes_));
}

std::vector<Finding> Findings::of(const Model& model) const {
  std::vector<Finding> findings{
      {"unmatched_outcomes", unmatched_outcomes(model)},
      {"rejected_events", rejected_events(model.evidence())},
      {"reused_ids", reused_ids(model.evidence())},
      {"class_mismatch", class_mismatch(model.classes(), clock_->uptime - longest_window(model.settings()))}};
  std::erase_if(findings, [](const Finding& finding) { return finding.message.empty(); });
  return findings;
}

}  // namespace recalld
