#include "headrace/frontend_checkpoints.h"

#include "c_api/handles.h"
#include "io/bundle.h"
#include "io/find_checkpoint.h"
#include "io/staging.h"

using namespace headrace;

struct HR_Checkpoint {
  std::shared_ptr<const Checkpoint> checkpoint;
  std::vector<HR_CheckpointEntry> entries;
};

HR_Checkpoint* HR_OpenCheckpoint(const char* prefix, TF_Status* status) {
  return Guard(status, [&] {
    auto opened = std::make_unique<HR_Checkpoint>();
    opened->checkpoint = OpenCheckpoint(prefix);
    for (const auto& [name, entry] : opened->checkpoint->index().entries()) {
      const auto& [dtype, shape] = entry.type;
      opened->entries.push_back(
          {name.data(), name.size(), ToHandle(dtype), shape.dims().data(), shape.rank()});
    }
    return opened.release();
  });
}

void HR_CloseCheckpoint(HR_Checkpoint* checkpoint) { delete checkpoint; }

bool HR_GetCheckpointEntry(const HR_Checkpoint* checkpoint, size_t index,
                           HR_CheckpointEntry* entry) {
  if (index >= checkpoint->entries.size()) return false;
  *entry = checkpoint->entries[index];
  return true;
}

TF_Tensor* HR_ReadCheckpointTensor(const HR_Checkpoint* checkpoint, const char* name,
                                   size_t name_length, TF_Status* status) {
  return Guard(status, [&] {
    ThreadPool pool(1, 1);
    return ToHandle(StoredTensor(checkpoint->checkpoint, {name, name_length}).Read(pool)).release();
  });
}

TF_Tensor* HR_FindCheckpoint(const char* prefix, TF_Status* status) {
  return Guard(status, [&] {
    const std::vector<std::string> paths = FindCheckpoint(prefix);
    return ToHandle(Tensor::CopyOf({DType::kString, {std::ssize(paths)}}, paths.data())).release();
  });
}

void HR_RemoveBundle(const char* prefix, TF_Status* status) {
  Guard(status, [&] { RemoveBundle(prefix); });
}

void HR_WriteFileAtomically(const char* path, const void* contents, size_t length,
                            TF_Status* status) {
  Guard(status, [&] { WriteFileAtomically(path, ToBytes(contents, length)); });
}

void HR_WatchFiles(int (*watcher)(const char* operation, const char* path)) {
  SetFileWatcher(watcher);
}
