// Preloaded into the daemon, it brings about the faults that the file $RECALLD_FAULTS asks for. See faults.py.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <new>

namespace {

struct Faults {
  std::int64_t clock_offset_seconds;
  std::int64_t syncs_fail;
  /// What the poisoned score does: 0 nothing, -1 an exception, else that signal.
  std::int64_t poison;
  /// The process is killed once it has freed part of a file so many times; 0 for never.
  std::int64_t releases_left;
};

/// The engine takes its logarithm halfway through counting an example.
constexpr double poisoned_score = 0.987654321;

volatile Faults& faults() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets any
  static const int file = ::open(std::getenv("RECALLD_FAULTS"), O_RDWR);
  static auto* const shared =
      static_cast<Faults*>(::mmap(nullptr, sizeof(Faults), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  return *shared;
}

template <class Function> Function* real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

thread_local bool next_allocation_fails = false;

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  static auto* const next = real<int(clockid_t, timespec*)>("clock_gettime");
  const int result = next(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += faults().clock_offset_seconds;
  return result;
}

extern "C" int fsync(int descriptor) {
  if (faults().syncs_fail == 0) return real<int(int)>("fsync")(descriptor);
  errno = EIO;
  return -1;
}

extern "C" int fallocate(int descriptor, int mode, off_t offset, off_t length) {
  const int result = real<int(int, int, off_t, off_t)>("fallocate")(descriptor, mode, offset, length);
  const std::int64_t left = faults().releases_left;
  if (left > 0) faults().releases_left = left - 1;
  if (left == 1) std::raise(SIGKILL);
  return result;
}

extern "C" double log(double value) {
  static auto* const next = real<double(double)>("log");
  if (value == poisoned_score && faults().poison > 0) std::raise(static_cast<int>(faults().poison));
  if (value == poisoned_score && faults().poison < 0) next_allocation_fails = true;
  return next(value);
}

void* operator new(std::size_t size) {
  static auto* const next = real<void*(std::size_t)>("_Znwm");
  if (!next_allocation_fails) return next(size);
  next_allocation_fails = false;
  throw std::bad_alloc();
}
