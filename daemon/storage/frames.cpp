#include "daemon/storage/frames.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <bit>

#include "lib/base/hash.hpp"

namespace recalld {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A disk writes whole sectors, so what a power cut leaves unwritten starts at a multiple of this.
constexpr std::size_t sector = 512;
constexpr std::size_t read_size = 64 << 10;

struct Mark {
  std::array<char, 8> name{'r', 'e', 'c', 'a', 'l', 'l', 'd', '\n'};
  StateFormat format = StateFormat::current;
};

struct Header {
  std::uint32_t length = 0;
  /// Of the other two, so that a damaged length is not taken for a torn tail.
  std::uint32_t check = 0;
  std::uint64_t payload_check = 0;

  [[nodiscard]] std::uint32_t expected_check() const;
};

template <class Plain> std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::uint32_t Header::expected_check() const {
  return static_cast<std::uint32_t>(hash(bytes_of(payload_check), length));
}

template <class Plain> std::optional<Plain> plain_from(std::string_view bytes) {
  if (bytes.size() < sizeof(Plain)) return std::nullopt;
  Plain value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::optional<Header> header_from(std::string_view bytes) {
  const auto header = plain_from<Header>(bytes);
  return header && header->check == header->expected_check() ? header : std::nullopt;
}

std::string repair_command(const std::string& file) {
  return "`recalld state repair " + file.substr(0, file.rfind('/')) + "`";
}

}  // namespace

void refuse_damaged(const std::string& path, std::string_view problem) {
  throw StateError(
      fmt::format("the state file {} {}. Nothing was changed. Restore the folder from a backup, or run {}, which "
                  "keeps all that it can read",
                  path, problem, repair_command(path)));
}

void begin_frame(std::string& frame) { frame.assign(sizeof(Header), '\0'); }

std::string_view payload_of_frame(std::string_view frame) { return frame.substr(sizeof(Header)); }

void seal_frame(std::string& frame) {
  const auto payload = payload_of_frame(frame);
  Header header{static_cast<std::uint32_t>(payload.size()), 0, hash(payload)};
  header.check = header.expected_check();
  bytes_of(header).copy(frame.data(), sizeof header);
}

std::string file_start(const Heading& heading) {
  std::string frame;
  begin_frame(frame);
  seal_frame(frame.append(bytes_of(heading)));
  return std::string{bytes_of(Mark{})} + frame;
}

void write_frame(const File& file, std::string_view payload) {
  std::string frame;
  begin_frame(frame);
  seal_frame(frame.append(payload));
  file.write(frame);
}

FrameReader::FrameReader(const std::string& path) : file_(path, O_RDONLY), size_(file_.size()) {}

std::string_view FrameReader::read(std::size_t offset, std::size_t count) {
  count = std::min(count, size_ - offset);
  if (offset < buffered_at_ || offset + count > buffered_at_ + buffer_.size()) {
    file_.seek(buffered_at_ = offset);
    buffer_.resize(std::max(count, read_size));
    buffer_.resize(file_.read(buffer_.data(), buffer_.size()));
  }
  return std::string_view{buffer_}.substr(offset - buffered_at_, count);
}

std::optional<StateFormat> FrameReader::format() {
  const auto mark = plain_from<Mark>(read(0, sizeof(Mark)));
  const bool known = mark && (mark->format == StateFormat::positional || mark->format == StateFormat::current);
  return known ? std::optional{mark->format} : std::nullopt;
}

bool FrameReader::is_other_format() {
  const auto mark = plain_from<Mark>(read(0, sizeof(Mark)));
  return mark && mark->name == Mark{}.name && !format();
}

Heading FrameReader::start() {
  const auto mark = plain_from<Mark>(read(0, sizeof(Mark)));
  if (!mark || mark->name != Mark{}.name) damaged("it does not start as a state file does");
  if (!format()) {
    throw StateError(fmt::format(
        "{} is in state format {}, and this recalld reads formats up to {}. Nothing was changed. Run the newer recalld "
        "that wrote it, or if none did, {}",
        file_.path(), static_cast<unsigned>(mark->format), static_cast<unsigned>(StateFormat::current),
        repair_command(file_.path())));
  }
  offset_ = sizeof(Mark);
  const auto heading = plain_from<Heading>(next().value_or(""));
  if (!heading) damaged("its heading is not whole");
  return *heading;
}

void FrameReader::damaged(std::string_view problem) const {
  refuse_damaged(file_.path(), fmt::format("is damaged at byte {}: {}", offset_, problem));
}

std::optional<std::pair<std::string_view, std::size_t>> FrameReader::skim(std::size_t most) {
  const auto header = header_from(read(offset_, sizeof(Header)));
  if (!header || offset_ + sizeof(Header) + header->length > size_) return std::nullopt;
  const std::size_t payload_at = offset_ + sizeof(Header);
  offset_ = payload_at + header->length;
  return std::pair{read(payload_at, std::min<std::size_t>(most, header->length)), header->length};
}

std::optional<std::string_view> FrameReader::next() {
  const std::size_t start = offset_;
  const auto header = header_from(read(offset_, sizeof(Header)));
  const auto payload = header ? skim(header->length) : std::nullopt;
  if (payload && hash(payload->first) == header->payload_check) return payload->first;
  offset_ = start;
  return std::nullopt;
}

std::size_t FrameReader::first_nonzero(std::size_t from) {
  for (std::string_view bytes; !(bytes = read(from, sector)).empty(); from += bytes.size()) {
    if (const auto at = bytes.find_first_not_of('\0'); at != std::string_view::npos) return from + at;
  }
  return size_;
}

std::size_t FrameReader::skip_damage() {
  const std::size_t start = offset_;
  for (std::size_t at = start; at < size_; ++at) {
    // No header is all zeros.
    const std::size_t nonzero = first_nonzero(at);
    offset_ = at = std::max(at, nonzero - std::min(nonzero, sizeof(Header)));
    // Right after the mark is the heading.
    if (at != sizeof(Mark) && next()) return (offset_ = at) - start;
  }
  return (offset_ = size_) - start;
}

bool FrameReader::skip_zeros() {
  const std::size_t start = offset_;
  if (skip_damage() > 0 && first_nonzero(start) >= offset_) return true;
  offset_ = start;
  return false;
}

bool FrameReader::rest_is_torn() {
  const auto header = header_from(read(offset_, sizeof(Header)));
  const std::size_t frame_end = offset_ + sizeof(Header) + (header ? header->length : 0);
  if (frame_end > size_) return true;
  // The file's size may have reached the disk without its last bytes, which then read as zeros.
  std::size_t zeros_from = offset_;
  for (std::size_t at = offset_; at < size_; at += read_size) {
    const auto last = read(at, read_size).find_last_not_of('\0');
    if (last != std::string_view::npos) zeros_from = (at + last + sector) / sector * sector;
  }
  return zeros_from < frame_end;
}

}  // namespace recalld
