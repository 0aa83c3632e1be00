#pragma once

#include "lib/event/batch_builder.hpp"

namespace recalld {

/// Writes a builder's latest event as a line of JSON with the usual names.
///
/// What `settings` say of classes and threshold is spelled out in the line, so that a daemon which was not told them
/// reads it the same way.
void write_last_event(const BatchBuilder& builder, const Settings& settings, std::string& line);

}  // namespace recalld
