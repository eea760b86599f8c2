/* The front end's hooks for TFRecord files. Like frontend.h, it is not installed. */
#ifndef HEADRACE_FRONTEND_RECORDS_H
#define HEADRACE_FRONTEND_RECORDS_H

#include "headrace/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* `compression` is "", "ZLIB" or "GZIP". Threads may share a writer, but not a reader. */
typedef struct HR_RecordReader HR_RecordReader;
typedef struct HR_RecordWriter HR_RecordWriter;

HR_RecordReader* HR_NewRecordReader(const char* path, size_t path_length, const char* compression,
                                    TF_Status* status);
void HR_DeleteRecordReader(HR_RecordReader* reader);
/* The next record, valid until the next call, or NULL at the end. */
const char* HR_ReadRecord(HR_RecordReader* reader, size_t* length, TF_Status* status);

/* The four numbers are those of zlib's deflateInit2. */
HR_RecordWriter* HR_NewRecordWriter(const char* path, size_t path_length, const char* compression,
                                    int level, int window_bits, int memory_level, int strategy,
                                    TF_Status* status);
/* Closes the file too, but reports no failure. */
void HR_DeleteRecordWriter(HR_RecordWriter* writer);
void HR_WriteRecord(HR_RecordWriter* writer, const char* record, size_t length, TF_Status* status);
void HR_FlushRecordWriter(HR_RecordWriter* writer, TF_Status* status);
void HR_CloseRecordWriter(HR_RecordWriter* writer, TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
