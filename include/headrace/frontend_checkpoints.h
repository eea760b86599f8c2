/* Checkpoints and files without a session, for the Python front end. See frontend.h. */
#ifndef HEADRACE_FRONTEND_CHECKPOINTS_H
#define HEADRACE_FRONTEND_CHECKPOINTS_H

#include "headrace/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* An open checkpoint of either format. Threads may share it. */
typedef struct HR_Checkpoint HR_Checkpoint;

/* Its pointers last as long as the checkpoint. */
typedef struct HR_CheckpointEntry {
  const char* name;
  size_t name_length;
  TF_DataType dtype;
  const int64_t* dims;
  int num_dims;
} HR_CheckpointEntry;

HR_Checkpoint* HR_OpenCheckpoint(const char* prefix, TF_Status* status);
void HR_CloseCheckpoint(HR_Checkpoint* checkpoint);
/* The tensors, in the order of their names. Returns false for an index that is out of range. */
bool HR_GetCheckpointEntry(const HR_Checkpoint* checkpoint, size_t index,
                           HR_CheckpointEntry* entry);
TF_Tensor* HR_ReadCheckpointTensor(const HR_Checkpoint* checkpoint, const char* name,
                                   size_t name_length, TF_Status* status);

/* A vector of paths: the index of the bundle at `prefix`, or else the files of a V1 checkpoint. */
TF_Tensor* HR_FindCheckpoint(const char* prefix, TF_Status* status);
void HR_RemoveBundle(const char* prefix, TF_Status* status);

/* Whatever happens, the file has its old contents or the new. Makes any missing directories. */
void HR_WriteFileAtomically(const char* path, const void* contents, size_t length,
                            TF_Status* status);

/* For tests. `watcher`, unless NULL, is called before each operation that changes what is on disk,
 * and makes that fail by returning an errno other than 0. */
void HR_WatchFiles(int (*watcher)(const char* operation, const char* path));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_FRONTEND_CHECKPOINTS_H */
