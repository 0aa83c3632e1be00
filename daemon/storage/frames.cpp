#include "daemon/storage/frames.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>

#include "lib/base/hash.hpp"

namespace recalld {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint32_t state_format = 1;

struct Mark {
  std::array<char, 8> name{'r', 'e', 'c', 'a', 'l', 'l', 'd', '\n'};
  std::uint32_t format = state_format;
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

}  // namespace

void begin_frame(std::string& frame) { frame.assign(sizeof(Header), '\0'); }

void seal_frame(std::string& frame) {
  const auto payload = std::string_view{frame}.substr(sizeof(Header));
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

FrameReader::FrameReader(const std::string& path) : file_(path, O_RDONLY), size_(file_.size()) {
  Mark mark;
  if (file_.read(&mark, sizeof mark) != sizeof mark || mark.name != Mark{}.name)
    damaged("it does not start as a state file does");
  if (mark.format != state_format) {
    throw StateError(
        fmt::format("{} is in state format {}, and this recalld reads format {}. Run the newer recalld that wrote it; "
                    "nothing was changed",
                    path, mark.format, state_format));
  }
  offset_ = sizeof mark;
  const auto heading = next();
  if (!heading || heading->size() != sizeof heading_) damaged("its heading is cut short");
  std::memcpy(&heading_, heading->data(), sizeof heading_);
}

void FrameReader::damaged(std::string_view problem) const {
  throw StateError(
      fmt::format("the state file {} is damaged at byte {}: {}. Restore the folder from a backup, or move it aside to "
                  "start empty; nothing was changed",
                  file_.path(), offset_, problem));
}

bool FrameReader::rest_is_zeros() {
  payload_.resize(1 << 16);
  while (const std::size_t count = file_.read(payload_.data(), payload_.size())) {
    if (payload_.find_first_not_of('\0') < count) return false;
  }
  return true;
}

std::optional<std::string_view> FrameReader::next() {
  Header header;
  if (file_.read(&header, sizeof header) != sizeof header) return std::nullopt;
  if (header.check != header.expected_check()) {
    // Some file systems leave zeros where a power cut stopped a write.
    if (bytes_of(header) == bytes_of(Header{}) && rest_is_zeros()) return std::nullopt;
    damaged("a frame's header fails its checksum");
  }
  if (offset_ + sizeof header + header.length > size_) return std::nullopt;
  if (payload_.size() < header.length) payload_.resize(header.length);
  const std::string_view payload{payload_.data(), file_.read(payload_.data(), header.length)};
  if (hash(payload) != header.payload_check) damaged("a frame fails its checksum");
  offset_ += sizeof header + header.length;
  return payload;
}

}  // namespace recalld
