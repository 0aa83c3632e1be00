#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace recalld {

/// An open file. Failures throw std::system_error, with the path.
class File {
 public:
  File() = default;
  /// `flags` are those of open(2). A new file is for its owner alone.
  File(std::string path, int flags);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// Fills `buffer`, unless the file ends first. Returns the bytes read.
  std::size_t read(void* buffer, std::size_t size) const;
  void write(std::string_view bytes) const;
  void seek(std::size_t offset) const;
  void truncate(std::size_t size) const;
  /// Gives the disk back the room of those bytes, which read as zeros from then on.
  void release(std::size_t offset, std::size_t length) const;
  void sync() const;

  [[nodiscard]] std::size_t size() const;
  /// The bytes that this user may still write to its file system.
  [[nodiscard]] std::size_t free_space() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[noreturn]] void fail(std::string_view action) const;

  int descriptor_ = -1;
  std::string path_;
};

inline bool is_disk_full(const std::system_error& error) {
  return error.code().value() == ENOSPC || error.code().value() == EDQUOT;
}

/// A whole file of at most 16 MiB.
std::string read_small_file(const std::string& path);
/// The content of a file that holds one secret, without the blanks around it. Throws ConfigError.
std::string read_secret(const std::string& path);

}  // namespace recalld
