#include "daemon/system/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

namespace recalld {
namespace {

/// Any other exit status is an errno.
constexpr int threw = 255;

[[noreturn]] void run_and_exit(int descriptor, const std::function<void()>& work, pid_t parent) {
  sigset_t for_the_daemon;
  sigemptyset(&for_the_daemon);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&for_the_daemon, number);
  ::pthread_sigmask(SIG_SETMASK, &for_the_daemon, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(ECANCELED);
  const auto kept = static_cast<unsigned>(descriptor);
  ::close_range(0, kept - 1, 0);
  ::close_range(kept + 1, ~0U, 0);
  try {
    work();
    ::_exit(0);
  } catch (const std::system_error& error) {
    ::_exit(error.code().value());
  } catch (...) {
    ::_exit(threw);
  }
}

pid_t start(int descriptor, const std::function<void()>& work) {
  const pid_t parent = ::getpid();
  const pid_t id = ::fork();
  if (id == 0) run_and_exit(descriptor, work, parent);
  if (id < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  return id;
}

}  // namespace

Child::Child(int descriptor, const std::function<void()>& work) : id_(start(descriptor, work)) {}

Child::~Child() {
  kill();
  std::ignore = wait();
  ::waitpid(id_, nullptr, 0);
}

std::string Child::wait() const {
  siginfo_t end{};
  // It is left for the destructor to collect, so that its number is no other process's while `kill` may be called.
  while (::waitid(P_PID, static_cast<id_t>(id_), &end, WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) return std::generic_category().message(errno);
  }
  if (end.si_code != CLD_EXITED) return "signal " + std::to_string(end.si_status);
  if (end.si_status == threw) return "an exception";
  return end.si_status == 0 ? "" : std::generic_category().message(end.si_status);
}

void Child::kill() const { ::kill(id_, SIGKILL); }

}  // namespace recalld
