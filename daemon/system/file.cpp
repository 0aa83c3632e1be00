#include "daemon/system/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>

#include "lib/base/text.hpp"
#include "lib/settings/settings.hpp"

namespace recalld {

File::File(std::string path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0600)), path_(std::move(path)) {
  if (descriptor_ < 0) fail("open");
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(std::string_view action) const {
  throw std::system_error(errno, std::generic_category(), "cannot " + std::string{action} + " " + path_);
}

std::size_t File::read(void* buffer, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const auto count = ::read(descriptor_, static_cast<char*>(buffer) + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  return done;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write");
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

void File::truncate(std::size_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate");
}

void File::seek(std::size_t offset) const {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail("seek in");
}

void File::release(std::size_t offset, std::size_t length) const {
  if (::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                  static_cast<off_t>(length)) != 0) {
    fail("free part of");
  }
}

std::size_t File::free_space() const {
  struct statvfs status{};
  if (::fstatvfs(descriptor_, &status) != 0) fail("examine");
  // Some file systems do not know their size.
  return status.f_blocks == 0 ? std::size_t{1} << 60 : status.f_bavail * status.f_frsize;
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail("sync");
}

std::size_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail("examine");
  return static_cast<std::size_t>(status.st_size);
}

std::string read_small_file(const std::string& path) {
  const File file{path, O_RDONLY};
  std::string text;
  std::array<char, 16384> buffer{};
  while (const std::size_t count = file.read(buffer.data(), buffer.size())) {
    text.append(buffer.data(), count);
    if (text.size() > (16U << 20)) throw std::system_error(EFBIG, std::generic_category(), "cannot read " + path);
  }
  return text;
}

std::string read_secret(const std::string& path) {
  try {
    std::string secret{trim(read_small_file(path))};
    if (secret.empty()) throw ConfigError(path + " is empty");
    return secret;
  } catch (const std::system_error& error) {
    throw ConfigError(error.what());
  }
}

}  // namespace recalld
