#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace recalld {

/// Saved with state: add new reasons at the end.
enum class Reason : std::uint8_t {
  malformed,
  bad_encoding,
  too_large,
  missing_field,
  ambiguous_label,
  bad_id,
  bad_score,
  bad_class,
  bad_weight,
  bad_time,
  bad_field,
  over_limit
};
inline constexpr std::array<std::string_view, 12> reason_names{
    "malformed", "bad_encoding", "too_large",  "missing_field", "ambiguous_label", "bad_id",
    "bad_score", "bad_class",    "bad_weight", "bad_time",      "bad_field",       "over_limit"};

constexpr bool is_reason(Reason reason) { return static_cast<std::size_t>(reason) < reason_names.size(); }
constexpr std::string_view name_of(Reason reason) { return reason_names[static_cast<std::size_t>(reason)]; }

/// Why a line was not counted.
struct Rejection {
  Reason reason = Reason::malformed;
  /// From 1, in its message or file; 0 if unknown.
  std::uint64_t line = 0;
  std::string model;
  std::string message;

  template <class Fields> void persist(Fields& fields) {
    fields(1, reason);
    fields(2, line);
    fields(3, model);
    fields(4, message);
  }
};

/// Each rejection is counted, but wording one costs more than reading a good line.
class MessageBudget {
 public:
  /// True for the first hundred of a batch, and for the first of each reason.
  bool allows(Reason reason) {
    const unsigned bit = 1U << static_cast<unsigned>(reason);
    const bool allowed = ++spent_ <= 100 || (seen_ & bit) == 0;
    seen_ |= bit;
    return allowed;
  }

 private:
  std::size_t spent_ = 0;
  unsigned seen_ = 0;
};

}  // namespace recalld
