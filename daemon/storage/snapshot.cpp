#include "daemon/storage/snapshot.hpp"

#include <fcntl.h>

#include <filesystem>

#include "lib/engine/engine_loader.hpp"

namespace recalld {
namespace {

ByteSource pieces_of(FrameReader& reader) {
  return [&reader] { return reader.next().value_or(""); };
}

Salvage salvage(const std::string& path, StateFormat format, Engine& engine, bool takes_head) {
  FrameReader reader{path};
  EngineLoader loader{pieces_of(reader), reader.size(), format};
  Salvage found;
  try {
    found.log = reader.start().number;
  } catch (const StateError&) {
    reader.skip_damage();
  }
  // The head, and then each model. The frames that are left of a damaged one fail in turn, until the next one starts.
  for (bool more = true; more;) {
    const std::size_t start = reader.offset();
    try {
      if (start == file_start({}).size() && !found.models_saved) {
        Engine head = loader.read_head();
        if (takes_head) engine = std::move(head);
        found.models_saved = loader.model_count();
        found.end = reader.offset();
      } else if (auto name = loader.read_model(engine)) {
        found.models_read.push_back(std::move(*name));
        found.end = reader.offset();
      } else {
        more = reader.skip_damage() > 0;
        if (more) found.gaps.insert(found.models_read.size());
      }
    } catch (const FormatError&) {
      if (start != file_start({}).size()) found.gaps.insert(found.models_read.size());
      loader.skip_piece();
      reader.seek(start);
      more = reader.next() || reader.skip_damage() > 0;
    }
  }
  return found;
}

}  // namespace

ByteSink frames_to(const File& file) {
  return [&file](std::string_view piece) { write_frame(file, piece); };
}

void write_draft(const StateFolder& folder, const Engine& engine, std::uint64_t log) {
  write_spare_head(folder, engine);
  const File file = folder.start_snapshot(log);
  engine.save(frames_to(file));
  file.sync();
}

void write_spare_head(const StateFolder& folder, const Engine& engine) {
  const std::string aside = folder.spare_head_path() + ".tmp";
  try {
    const File file{aside, O_WRONLY | O_CREAT | O_TRUNC};
    file.write(file_start({}));
    engine.save_head(frames_to(file));
    std::filesystem::rename(aside, folder.spare_head_path());
  } catch (const std::system_error&) {
    std::error_code ignored;
    std::filesystem::remove(aside, ignored);
  }
}

std::vector<ModelExtent> model_extents(const std::string& path) {
  FrameReader reader{path};
  reader.start();
  std::vector<ModelExtent> extents;
  bool starts_model = false;
  while (!reader.at_end()) {
    const std::size_t start = reader.offset();
    const auto piece = reader.skim(2 * longest_name);
    if (!piece) {
      // A compaction leaves zeros where models were.
      starts_model = reader.skip_zeros();
      if (starts_model) continue;
      break;
    }
    if (starts_model) extents.push_back({EngineLoader::model_name(piece->first), start});
    if (!extents.empty()) extents.back().end = reader.offset();
    starts_model = piece->second < piece_size;
  }
  return extents;
}

Snapshot read_snapshot(const std::string& path) {
  FrameReader reader{path};
  const Heading heading = reader.start();
  const auto whole_pieces = [&reader] {
    const auto piece = reader.next();
    if (!piece && !reader.at_end()) reader.damaged();
    return piece.value_or("");
  };
  try {
    return {EngineLoader{whole_pieces, reader.size(), reader.format().value()}.read_all(), heading.number};
  } catch (const FormatError& error) {
    reader.damaged(error.what());
  }
}

Salvage salvage_snapshot(const StateFolder& folder, const std::string& path, Engine& engine) {
  return salvage(path, folder.format_of(path), engine, true);
}

Salvage salvage_models(const StateFolder& folder, const std::string& path, Engine& engine) {
  return salvage(path, folder.format_of(path), engine, false);
}

}  // namespace recalld
