/* The front end's hooks for conditionals and gradients. Like frontend.h, it is not installed. */
#ifndef HEADRACE_FRONTEND_AUTODIFF_H_
#define HEADRACE_FRONTEND_AUTODIFF_H_

#include "headrace/frontend.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Conditionals ---------------------------------------------------------------------------- */

/* Adds a branch inside `outer`, which may be NULL. It is taken when `predicate` equals `branch`,
 * and `pivot` is an operation that runs just then. */
HR_ControlContext* HR_AddCondContext(HR_ControlContext* outer, TF_Output predicate,
                                     TF_Operation* pivot, bool branch, TF_Status* status);
/* The tensor that stands for `value` in `context`. New operations are named under `prefix`. */
TF_Output HR_ControlContextAdmit(HR_ControlContext* context, TF_Output value, const char* prefix,
                                 TF_Status* status);
/* NULL outside all control flow. */
HR_ControlContext* HR_OperationControlContext(TF_Operation* oper);

/* ---- Gradients ------------------------------------------------------------------------------- */

/* None, a dense gradient, or some rows of one. A part that is missing has a NULL operation. */
typedef struct HR_Gradient {
  TF_Output values;
  TF_Output indices;
  TF_Output dense_shape;
} HR_Gradient;

/* The arguments of tf.gradients. */
typedef struct HR_GradientRequest {
  const TF_Output* ys;
  const HR_Gradient* grad_ys; /* one for each of `ys`; none stands for ones */
  int num_ys;
  const TF_Output* xs;
  int num_xs;
  TF_Operation* const* stops;
  int num_stops;
  bool gate;
  bool colocate;
  int aggregation; /* a tf.AggregationMethod */
} HR_GradientRequest;

/* Writes one gradient for each of `xs`. TF_NOT_FOUND means that an op on the way has none. */
void HR_AddGradients(TF_Graph* graph, const HR_NodeScope* scope, const HR_GradientRequest* request,
                     HR_Gradient* gradients, TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_FRONTEND_AUTODIFF_H_ */
