#pragma once

#include "lib/engine/engine.hpp"
#include "lib/persist/state_format.hpp"

namespace recalld {

class ByteReader;

/// Reads a saved engine a part at a time, for callers that can do without some parts. Each call throws FormatError.
class EngineLoader {
 public:
  /// `size` is at least the number of bytes saved.
  EngineLoader(const ByteSource& source, std::size_t size, StateFormat format = StateFormat::current);
  EngineLoader(const EngineLoader&) = delete;
  EngineLoader& operator=(const EngineLoader&) = delete;
  ~EngineLoader();

  /// The head and every model.
  Engine read_all();
  /// An engine with the settings and totals, and no models yet.
  Engine read_head();
  /// How many models the head says there are.
  [[nodiscard]] std::size_t model_count() const { return model_count_; }
  /// Gives `engine` the next model, in place of any of that name. Returns the name; nothing at the end.
  std::optional<std::string> read_model(Engine& engine);
  /// Goes on from the source's next piece, after a part could not be read.
  void skip_piece();

  /// The name of the model whose first piece this is.
  static std::string model_name(std::string_view piece);

 private:
  /// Calls `read` with a reader of the next part in today's format.
  template <class Convert, class Read> void read_part(const Convert& from_format_1, const Read& read);

  std::unique_ptr<ByteReader> in_;
  StateFormat format_;
  std::size_t model_count_ = 0;
};

}  // namespace recalld
