#pragma once

#include "lib/base/text.hpp"

namespace recalld {

/// A reason to doubt a model's figures.
struct Finding {
  /// Such as `unmatched_outcomes`. It is text so that a merger can pass on kinds that only its shards know.
  std::string kind;
  /// The likely cause and what to do, in sentences.
  std::string message;

  /// As a log has it.
  [[nodiscard]] std::string line(std::string_view model) const {
    return "finding for the model " + shown(model) + " (" + kind + "): " + message;
  }

  template <class Fields> void persist(Fields& fields) {
    fields(1, kind);
    fields(2, message);
  }
};

}  // namespace recalld
