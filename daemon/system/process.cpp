#include "daemon/system/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>

namespace recalld {
namespace {

const Instant started = wall_time();

}  // namespace

bool sleep_for(Millis time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, std::chrono::milliseconds{time}, [] { return false; });
  return !stop.stop_requested();
}

std::uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

void add_process_samples(std::vector<ProcessSample>& samples) {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> virtual_pages >> resident_pages;
  const auto page = static_cast<double>(::sysconf(_SC_PAGESIZE));
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  std::error_code ignored;
  const auto open_files = std::distance(std::filesystem::directory_iterator{"/proc/self/fd", ignored}, {});
  samples.insert(samples.end(),
                 {
                     {"process_cpu_seconds_total", "User and system CPU time.",
                      static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
                     {"process_resident_memory_bytes", "Resident memory.", resident_pages * page},
                     {"process_virtual_memory_bytes", "Virtual memory.", virtual_pages * page},
                     {"process_start_time_seconds", "When the process started.", to_seconds(started)},
                     {"process_open_fds", "Open file descriptors.", static_cast<double>(open_files)},
                     {"process_max_fds", "The limit on open file descriptors.", static_cast<double>(files.rlim_cur)},
                     {"recalld_build_info", "The version of recalld, as a label.", 1, {{"version", RECALLD_VERSION}}},
                 });
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace recalld
