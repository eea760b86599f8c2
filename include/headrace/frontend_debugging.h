/* The front end's hooks for looking into runs and devices. See frontend.h. */
#ifndef HEADRACE_FRONTEND_DEBUGGING_H
#define HEADRACE_FRONTEND_DEBUGGING_H

#include "headrace/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* HR_SessionPrepare, whose folding of constants `control` can end as it ends a run. */
HR_PreparedRun* HR_SessionPrepareUnder(TF_Session* session, const HR_RunControl* control,
                                       const TF_Output* inputs, int num_inputs,
                                       const TF_Output* outputs, int num_outputs,
                                       const TF_Operation* const* targets, int num_targets,
                                       TF_Status* status);

/* Describes the plan that such a run would have, without running it. */
void HR_SessionExplain(TF_Session* session, const TF_Output* inputs,
                       const HR_TensorView* input_values, int num_inputs, const TF_Output* outputs,
                       int num_outputs, const TF_Operation* const* targets, int num_targets,
                       TF_Buffer* text, TF_Status* status);

/* The dtypes, as a mask, for which the op has a kernel that runs on a GPU. */
uint32_t HR_GpuKernelTypes(const char* op_type);
/* What a GPU in the list is, as in "device: 0, name: ...". Empty for any other, or a remote one. */
const char* HR_DeviceListHardware(const TF_DeviceList* list, int index, TF_Status* status);
/* Loads both drivers, and describes each device that they have and whether it is used. */
void HR_SurveyGpus(TF_Buffer* text, TF_Status* status);

/* Has every later run in the process time its steps. */
void HR_StartProfile(void);
/* `totals` receives an op, an origin, a number of calls and their nanoseconds, for each pair of the
 * first two, as texts that each end in a zero. `run_metadata` receives the latest steps. Returns
 * the bytes of the largest arena. */
size_t HR_ReadProfile(TF_Buffer* totals, TF_Buffer* run_metadata, TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_FRONTEND_DEBUGGING_H */
