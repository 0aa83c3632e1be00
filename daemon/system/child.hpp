#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace recalld {

/// A forked copy of the process that runs one function. It dies with the thread that made it.
class Child {
 public:
  /// Of the open files, `work` has only `descriptor`, so that sockets and locks close when the daemon closes them.
  /// Throws std::system_error.
  Child(int descriptor, const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits for the end. Returns what went wrong, or nothing if `work` returned.
  [[nodiscard]] std::string wait() const;
  /// Any thread may call it.
  void kill() const;

 private:
  pid_t id_;
};

}  // namespace recalld
