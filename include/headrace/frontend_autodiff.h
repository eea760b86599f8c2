/* The front end's hooks for control flow and gradients. Like frontend.h, it is not installed. */
#ifndef HEADRACE_FRONTEND_AUTODIFF_H
#define HEADRACE_FRONTEND_AUTODIFF_H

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
/* NULL outside all control flow. An imported branch does not count: its nodes may be fetched. */
HR_ControlContext* HR_OperationControlContext(TF_Operation* oper);

/* ---- Loops ----------------------------------------------------------------------------------- */

/* A loop is built by these four in order, each under the scope that surrounds the loop. The
 * condition's operations, and then the body's, are added to its context in between. */
HR_ControlContext* HR_AddLoop(TF_Graph* graph, const HR_NodeScope* scope,
                              int64_t parallel_iterations, bool back_prop, bool swap_memory,
                              TF_Status* status);
/* Returns the variable as the condition sees it. The shape must hold in every iteration. */
TF_Output HR_LoopAddVariable(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output initial,
                             const int64_t* dims, int num_dims, TF_Status* status);
/* Writes the variables as the body sees them. */
void HR_LoopBeginBody(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output condition,
                      TF_Output* variables, int num_variables, TF_Status* status);
/* Takes the variables' next values, and replaces them by their final ones. */
void HR_LoopEndBody(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output* variables,
                    int num_variables, TF_Status* status);
bool HR_OperationIsInLoop(TF_Operation* oper);

/* ---- Gradients ------------------------------------------------------------------------------- */

/* None, a dense gradient, or some rows of one. A part that is missing has a NULL operation. */
typedef struct HR_Gradient {
  TF_Output values;
  TF_Output indices;
  TF_Output dense_shape;
} HR_Gradient;

/* A gradient function of the caller's, for the gradient that is called `name`. It adds operations
 * under `scope`, and fills in one gradient for each input. The graph is not locked meanwhile. */
typedef void (*HR_GradientFunction)(void* arg, const char* name, TF_Operation* oper,
                                    const HR_NodeScope* scope, const HR_Gradient* of_outputs,
                                    HR_Gradient* of_inputs, TF_Status* status);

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
  /* The gradients that `function` serves, and those that do not flow at all. An operation asks for
   * the one in its attribute `_gradient_op_type`, or else for that of its type. */
  const char* const* served;
  int num_served;
  const char* const* blocked;
  int num_blocked;
  HR_GradientFunction function;
  void* arg;
} HR_GradientRequest;

/* Writes one gradient for each of `xs`. TF_NOT_FOUND means that an op on the way has none, and
 * TF_FAILED_PRECONDITION that the gradient of a loop lies on the way. */
void HR_AddGradients(TF_Graph* graph, const HR_NodeScope* scope, const HR_GradientRequest* request,
                     HR_Gradient* gradients, TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_FRONTEND_AUTODIFF_H */
