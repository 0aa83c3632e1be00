#include "lib/engine/command.hpp"

#include "lib/persist/field_reader.hpp"
#include "lib/persist/field_writer.hpp"

namespace recalld {

template <class Fields> void Command::persist(Fields& fields) {
  fields(1, kind);
  fields(2, clock);
  if (kind == Kind::events) fields(3, batch);
  if constexpr (Fields::loading) {
    const auto loaded = kind == Kind::configure ? std::make_shared<Settings>() : nullptr;
    if (loaded) fields(4, *loaded);
    settings = loaded;
  } else if (kind == Kind::configure) {
    fields(4, *settings);
  }
  if (kind != Kind::accept) return;
  fields(5, model);
  fields(6, version);
}

void Command::encode(std::string& bytes) const {
  ByteWriter out{bytes};
  FieldWriter{out}(0, *this);
}

Command Command::decode(std::string_view bytes) {
  auto command = from_bytes<Command>(bytes);
  require(is_plausible(command.clock.now) && is_plausible(command.clock.uptime), "the clock is out of range");
  if (command.settings) command.settings->check();
  command.batch.check();
  return command;
}

}  // namespace recalld
