#include "daemon/storage/replayer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/system/child.hpp"
#include "lib/base/text.hpp"
#include "lib/persist/format_1/convert.hpp"

namespace recalld {
namespace {

/// A command that takes longer than this will never end.
constexpr unsigned longest_trial_seconds = 120;

/// What running it does to a copy of the process, if that is not to go on.
std::string trial(Engine& engine, std::string_view payload) {
  try {
    return Child{STDERR_FILENO,
                 [&] {
                   ::alarm(longest_trial_seconds);
                   try {
                     engine.run(Command::decode(payload));
                   } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the parent will see what it says
                   }
                 }}
        .wait();
  } catch (const std::system_error&) {
    return "";  // With no memory to fork, it has the benefit of the doubt.
  }
}

/// The offsets in a batch must still be taken, or its records would be read again, and fail again.
void take_notes(Engine& engine, std::string_view payload) {
  Command notes{Command::Kind::events, engine.clock()};
  try {
    notes.batch.notes = Command::decode(payload).batch.notes;
  } catch (const FormatError&) {
    return;
  }
  engine.run(notes);
}

}  // namespace

Replayer::Replayer(const StateFolder& folder, Quarantine& quarantine)
    : quarantine_(&quarantine), any_set_aside_(!quarantine.empty()), note_path_(folder.path() + "/replaying") {
  try {
    note_ = File{note_path_, O_RDWR | O_CREAT};
    note_.read(&suspect_, sizeof suspect_);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a full disk must not stop a start
  }
}

Replayer::~Replayer() { ::unlink(note_path_.c_str()); }

void Replayer::run(Engine& engine, LogPlace place, StateFormat format, std::string_view payload, bool is_last) {
  std::string converted;
  try {
    if (format == StateFormat::positional) payload = converted = format_1::convert_command(payload);
  } catch (const FormatError&) {  // NOLINT(bugprone-empty-catch): it fails to decode below, and is set aside
  }
  bool skips = any_set_aside_ && quarantine_->holds(place, payload);
  if (!skips && (is_last || place == suspect_)) {
    const std::string failure = trial(engine, payload);
    skips = !failure.empty();
    if (skips) quarantine_->add(place, payload, failure);
  }
  if (skips) {
    ++skipped_;
    take_notes(engine, payload);
    return;
  }
  std::ignore = ::pwrite(note_.descriptor(), &place, sizeof place, 0);
  try {
    engine.run(Command::decode(payload));
  } catch (const std::exception& error) {
    quarantine_->add(place, payload, "the error " + shown(error.what()));
    throw Spoilt{};
  }
}

}  // namespace recalld
