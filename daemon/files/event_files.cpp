#include "daemon/files/event_files.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>

#include "daemon/system/process.hpp"
#include "lib/base/text.hpp"
#include "lib/event/csv_reader.hpp"
#include "lib/event/json_reader.hpp"

namespace recalld {
namespace {

/// Small enough to stay in the cache between reading and decoding.
constexpr std::size_t part_size = 256 << 10;

bool is_json(const std::string& path, std::string_view start) {
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  start = trim(start);
  if (start.starts_with('[')) start = trim(start.substr(1));
  const std::string name = lowercase(std::filesystem::path{path}.filename().string());
  // The first line may be the bad one.
  return start.empty() || start.starts_with('{') || start == "]" ||
         (name.find(".csv") == std::string::npos && start.find("\n{\"") != std::string_view::npos);
}

}  // namespace

EventFiles::EventFiles(std::vector<std::string> paths, const Layout& layout, const Limits& limits)
    : paths_(std::move(paths)),
      layout_(&layout),
      line_size_(limits.line_size),
      found_(layout.cells),
      show_at_(::isatty(STDERR_FILENO) != 0 ? steady_time() + second : end_of_time) {
  for (const auto& path : paths_) {
    if (path != "-" && ::access(path.c_str(), R_OK) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    if (std::filesystem::is_regular_file(path)) total_bytes_ += std::filesystem::file_size(path);
  }
}

void EventFiles::show_progress(std::size_t bytes) {
  if (steady_time() < show_at_) return;
  show_at_ = steady_time() + 200;
  shown_ = true;
  fmt::print(stderr, "\r\x1b[KRead {} MB{}", bytes / 1'000'000,
             bytes <= total_bytes_ ? fmt::format(" ({}%)", 100 * bytes / (total_bytes_ + 1)) : "");
}

void EventFiles::read_file(const std::string& path, RowSink& sink, const AfterPart& after_part) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file{
      path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose};
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  gzbuffer(file.get(), 32 << 10);
  std::optional<JsonReader> json;
  std::optional<CsvReader> csv;
  std::string buffer;
  std::size_t kept = 0;
  for (bool last = false; !last;) {
    // A long line doubles the read, so that it is not scanned over and over.
    const std::size_t wanted = std::max(json || csv ? part_size : line_size_, kept);
    buffer.resize(std::max(buffer.size(), kept + wanted + JsonReader::padding));
    const int count = gzread(file.get(), buffer.data() + kept, static_cast<unsigned>(wanted));
    int code = Z_OK;
    if (const char* problem = gzerror(file.get(), &code); code != Z_OK)
      throw std::runtime_error(std::string{"cannot read "} + problem);
    last = static_cast<std::size_t>(count) < wanted;
    const std::string_view text{buffer.data(), kept + static_cast<std::size_t>(count)};
    if (!json && !csv) {
      if (text.substr(0, 16).find('\0') != std::string_view::npos)
        throw UnusableFile("the file is not UTF-8 text; save it as CSV or JSON Lines in UTF-8");
      is_json(path, text) ? void(json.emplace(*layout_, line_size_, sink))
                          : void(csv.emplace(*layout_, line_size_, sink));
    }
    const std::size_t used = json ? json->read(text, last) : csv.value().read(text, last);
    kept = text.size() - used;
    std::memmove(buffer.data(), buffer.data() + used, kept);
    after_part(last);
    show_progress(done_bytes_ + static_cast<std::size_t>(std::max<z_off_t>(0, gzoffset(file.get()))));
  }
  done_bytes_ += static_cast<std::size_t>(std::max<z_off_t>(0, gzoffset(file.get())));
  for (std::size_t cell = 0; cell < found_.size(); ++cell) found_[cell] = found_[cell] || !csv || csv->fills(cell);
  if (csv) columns_.insert(columns_.end(), csv->header().begin(), csv->header().end());
}

void EventFiles::read(RowSink& sink, const AfterPart& after_part) {
  for (const auto& path : paths_) {
    try {
      read_file(current_ = path, sink, after_part);
    } catch (const UnusableFile& error) {
      throw UnusableFile(path + ": " + error.what());
    }
  }
  if (shown_) fmt::print(stderr, "\r\x1b[K");
  for (const auto& [column, cell] : layout_->bindings) {
    const bool asked_for = cell < field_names.size() ? column != field_names.at(cell) : cell > Layout::label_cell;
    if (asked_for && !found_[cell]) missing_.push_back(column);
  }
}

std::string EventFiles::missing_columns() const {
  return missing_.empty() ? ""
                          : fmt::format("no file has the column {}; the columns are {}", shown_list(missing_),
                                        shown_list(columns_, 50));
}

}  // namespace recalld
