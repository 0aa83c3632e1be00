#pragma once

// What JSON and CSV have in common: a row of cells, laid out by the field mapping.

#include <cstring>

#include "lib/event/batch.hpp"
#include "lib/settings/config.hpp"

namespace recalld {

constexpr std::size_t cell_of(Field field) { return static_cast<std::size_t>(field); }

struct Cell {
  enum class Kind : std::uint8_t {
    absent,
    null,
    /// A JSON string.
    text,
    /// A JSON number, boolean or NaN.
    literal,
    /// A CSV cell, which may be either.
    untyped,
    /// A JSON object or array.
    nested,
  };

  std::string_view text;
  Kind kind = Kind::absent;

  [[nodiscard]] bool given() const { return !text.empty(); }
};

struct NamedCell {
  std::string_view name;
  Cell cell;
};

/// Which key or column fills which cell. The first cells are the fields, in order.
struct Layout {
  struct Binding {
    std::string path;
    std::size_t cell = 0;
  };
  static constexpr std::size_t label_cell = field_names.size();

  Layout(const Mapping& mapping, const Settings& settings);

  std::vector<Binding> bindings;
  std::vector<Binding> id_columns;
  std::vector<Binding> score_columns;
  std::vector<Binding> actual_columns;
  /// The plain fields that any model uses as segments.
  std::vector<Binding> segment_columns;
  std::size_t cells = label_cell + 1;
};

struct Row {
  std::vector<Cell> cells;
  std::vector<NamedCell> scores;
  ScoreForm score_form = ScoreForm::by_position;
  std::vector<NamedCell> segments;
  /// The JSON that it was read from, if any.
  std::string_view text;

  const Cell& operator[](Field field) const { return cells[cell_of(field)]; }

  void clear() {
    std::memset(static_cast<void*>(cells.data()), 0, cells.size() * sizeof(Cell));
    scores.clear();
    segments.clear();
  }
};

/// Takes the rows that a reader finds, and the lines it could not read.
class RowSink {
 public:
  virtual void add(Row& row, std::uint64_t line) = 0;
  /// `found` is the offending text; it is shown after `problem`.
  virtual void reject(Reason reason, std::uint64_t line, std::string_view problem, std::string_view found) = 0;

 protected:
  ~RowSink() = default;
};

}  // namespace recalld
