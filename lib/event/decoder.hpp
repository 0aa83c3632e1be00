#pragma once

#include "lib/event/batch_builder.hpp"
#include "lib/event/json_reader.hpp"

namespace recalld {

/// From messages of JSON to batches.
struct Decoder {
  Decoder(const Mapping& mapping, const std::shared_ptr<const Settings>& settings, std::uint64_t seed,
          std::string origin)
      : builder(mapping, settings, seed, std::move(origin)),
        json(builder.layout(), settings->limits.line_size, builder) {}

  void read(std::string_view message) {
    if (message.size() <= builder.limits().message_size) {
      json.read_message(message);
    } else {
      builder.reject(Reason::too_large, 1, "the message is longer than limits.message_size; split it", message);
    }
  }

  BatchBuilder builder;
  JsonReader json;
};

}  // namespace recalld
