#pragma once

#include <memory>

#include "lib/event/batch.hpp"
#include "lib/settings/settings.hpp"

namespace recalld {

/// One change to an engine. The same commands give the same state, so a log of them restores it.
struct Command {
  enum class Kind : std::uint8_t {
    /// Time has passed.
    tick,
    events,
    configure,
    /// Today's recall is the new normal.
    accept,
  };

  Kind kind = Kind::tick;
  Clock clock;
  Batch batch;
  std::shared_ptr<const Settings> settings;
  std::string model;
  /// Empty for every version.
  std::optional<std::string> version;

  template <class Fields> void persist(Fields& fields);
  /// Appends to `bytes`.
  void encode(std::string& bytes) const;
  /// Throws FormatError.
  static Command decode(std::string_view bytes);
};

}  // namespace recalld
