#include "daemon/storage/compaction.hpp"

#include <fcntl.h>

#include <filesystem>

namespace recalld {

Compaction Compaction::resume(const StateFolder& folder, Engine& engine) {
  const Salvage found = salvage_models(folder, folder.partial_path(), engine);
  // What follows the last whole model was never synced, but a gap before it is damage.
  const auto extents = found.log ? model_extents(folder.partial_path()) : std::vector<ModelExtent>{};
  const auto is_read = [&](const ModelExtent& model) {
    return model.end > found.end || std::ranges::binary_search(found.models_read, model.name);
  };
  if (!found.log || found.models_read.empty() || extents.empty() || extents.back().end < found.end ||
      !std::ranges::all_of(extents, is_read)) {
    refuse_damaged(folder.partial_path(), "is damaged");
  }
  Compaction compaction{folder, *found.log};
  compaction.file_ = File{folder.partial_path(), O_WRONLY | O_APPEND};
  compaction.committed_ = true;
  compaction.last_model_ = compaction.synced_model_ = found.models_read.back();
  compaction.size_ = compaction.synced_size_ = found.end;
  return compaction;
}

bool Compaction::free_superseded() {
  const auto is_superseded = [this](const ModelExtent& model) { return last_model_ && model.name <= *last_model_; };
  const auto kept = std::ranges::find_if_not(old_models_, is_superseded);
  if (kept == old_models_.begin()) return false;
  file_.sync();
  synced_model_ = last_model_;
  synced_size_ = size_;
  if (!committed_) std::filesystem::rename(folder_->draft_path(), folder_->partial_path());
  committed_ = true;
  folder_->sync();
  const std::size_t start = old_models_.front().start;
  File{folder_->snapshot_path(), O_WRONLY}.release(start, std::prev(kept)->end - start);
  old_models_.erase(old_models_.begin(), kept);
  return true;
}

void Compaction::with_room(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::system_error& error) {
    if (!is_disk_full(error)) throw;
    file_.truncate(size_);
    if (!free_superseded()) throw;
    write();
  }
}

void Compaction::write_models(const Engine& engine, const std::function<void()>& start_log) {
  if (committed_) {
    // After a failed sync, what it covered may be lost though it can still be read.
    last_model_ = synced_model_;
    file_.truncate(size_ = synced_size_);
  } else {
    write_spare_head(*folder_, engine);
    file_ = folder_->start_snapshot(log_);
    engine.save_head(frames_to(file_));
    last_model_.reset();
    size_ = file_.size();
  }
  for (const std::string& name : engine.model_names()) {
    if (last_model_ && name <= *last_model_) continue;
    with_room([&] { engine.save_model(name, frames_to(file_)); });
    last_model_ = name;
    size_ = file_.size();
  }
  file_.sync();
  with_room(start_log);
}

void Compaction::run(const Engine& engine, const std::function<void()>& start_log) {
  try {
    old_models_ = model_extents(folder_->snapshot_path());
    write_models(engine, start_log);
    folder_->finish_snapshot(path(), log_);
  } catch (const std::system_error&) {
    // The rename may have been done, and only what follows it have failed.
    committed_ = committed_ && std::filesystem::exists(folder_->partial_path());
    folder_->abandon_snapshot();
    throw;
  }
}

}  // namespace recalld
