/* Hooks that only the Python front end needs. They follow the conventions of c_api.h, but this
 * header is not installed, and may change with any release.
 */
#ifndef HEADRACE_FRONTEND_H
#define HEADRACE_FRONTEND_H

#include "headrace/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The registry ---------------------------------------------------------------------------- */

/* An op's signature, read without protocol buffers. It lasts as long as the process. */
typedef struct HR_OpDef HR_OpDef;

/* An input or an output. A name that does not apply is empty. */
typedef struct HR_ArgDef {
  const char* name;
  int dtype; /* a TF_DataType, or 0 if an attribute gives it */
  const char* type_attr;
  const char* number_attr;
  const char* type_list_attr;
  bool is_ref;
} HR_ArgDef;

typedef struct HR_AttrDef {
  const char* name;
  TF_AttrType type;
  bool is_list;
  bool has_default;
  int default_type;       /* the default if that is one TF_DataType, and otherwise 0 */
  uint32_t allowed_types; /* bit n stands for the TF_DataType n; 0 allows any */
} HR_AttrDef;

/* What the engine can do with an op. */
typedef struct HR_OpSupport {
  bool has_gradient;
  bool stops_gradients;
  bool is_expanded;   /* into other ops */
  uint32_t cpu_types; /* those with a CPU kernel, as in allowed_types; 0 if there is none */
  bool is_stateful;
} HR_OpSupport;

/* NULL if there is none. */
const HR_OpDef* HR_FindOpDef(const char* op_type);
/* Writes up to `max_names` names, in order, and returns how many ops there are in all. */
int HR_ListOps(const char** names, int max_names);
/* Each returns false for an index that is out of range. */
bool HR_OpDefInput(const HR_OpDef* op, int index, HR_ArgDef* arg);
bool HR_OpDefOutput(const HR_OpDef* op, int index, HR_ArgDef* arg);
bool HR_OpDefAttr(const HR_OpDef* op, int index, HR_AttrDef* attr);
void HR_OpDefSupport(const HR_OpDef* op, HR_OpSupport* support);

/* ---- Scopes and names ------------------------------------------------------------------------ */

/* A branch of a conditional, or a loop. It belongs to its graph. */
typedef struct HR_ControlContext HR_ControlContext;

/* What the front end's open scopes ask of new operations. */
typedef struct HR_NodeScope {
  const char* prefix; /* of the names that the engine chooses: empty, or ending in a slash */
  const char* device;
  const char* origin; /* the line of the user's program, for error messages */
  TF_Operation* const* control_inputs;
  int num_control_inputs;
  const char* const* colocated_with; /* names of operations, sorted */
  int num_colocated_with;
  HR_ControlContext* context; /* or NULL */
} HR_NodeScope;

/* All the inputs at once, with lists flattened as in a NodeDef. */
void HR_SetInputs(TF_OperationDescription* desc, const TF_Output* inputs, int num_inputs,
                  TF_Status* status);
/* Applies everything but the prefix. Call it after the attributes have been set. */
void HR_SetScope(TF_OperationDescription* desc, const HR_NodeScope* scope, TF_Status* status);
/* Deletes a description without adding its operation. */
void HR_AbandonOperation(TF_OperationDescription* desc);

/* Writes `name` to `result`, or else the first of name_1, name_2... that is free. */
void HR_GraphUniqueName(TF_Graph* graph, const char* name, bool mark_as_used, TF_Buffer* result,
                        TF_Status* status);

/* ---- Functions and files --------------------------------------------------------------------- */

/* Adds the operations of `body` to the library of `graph`, as a function. `arguments` are
 * placeholders, and `effects` run in every call. `full_name` receives `name` and a fingerprint. */
void HR_GraphAddFunction(TF_Graph* graph, const char* name, TF_Graph* body,
                         const TF_Output* arguments, int num_arguments, const TF_Output* results,
                         int num_results, TF_Operation* const* effects, int num_effects,
                         TF_Buffer* full_name, TF_Status* status);
/* Adds to `graph` a copy of all that a tensor of another graph depends on, and returns its copy. */
TF_Output HR_GraphCopyTensor(TF_Graph* graph, TF_Graph* source, TF_Output tensor,
                             TF_Status* status);
/* Imports under the scope, but for its device and colocation. Names that are taken get a suffix,
 * and mapping an input that the GraphDef lacks is a failure. */
void HR_ImportGraphDefOptionsSetScope(TF_ImportGraphDefOptions* options, const HR_NodeScope* scope);
/* A GraphDef whose nodes have _output_shapes. */
void HR_GraphToGraphDefWithShapes(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);
/* A MetaGraphDef with nothing but the collections of the graph's branches and loops. */
void HR_GraphToContextDefs(TF_Graph* graph, TF_Buffer* proto, TF_Status* status);
/* Sets what a GraphDef does not say of the innermost loop that the operation lies in. */
void HR_OperationSetLoopOptions(TF_Operation* oper, bool back_prop, bool swap_memory,
                                TF_Status* status);

/* ---- Operations ------------------------------------------------------------------------------ */

/* An operation's index is the number of those that were added to its graph before it. */
int HR_GraphNumOperations(TF_Graph* graph);
TF_Operation* HR_GraphOperation(TF_Graph* graph, int index);
int HR_OperationIndex(TF_Operation* oper);
const char* HR_OperationOrigin(TF_Operation* oper);

/* A run that was prepared before one of these changes does not see it. */
void HR_OperationSetDevice(TF_Operation* oper, const char* device, TF_Status* status);
void HR_OperationAddControlInput(TF_Operation* oper, TF_Operation* input, TF_Status* status);

/* ---- Values ---------------------------------------------------------------------------------- */

/* What tf.get_static_value gives. NULL, with TF_OK, if that is None. */
TF_Tensor* HR_OutputStaticValue(TF_Output output, TF_Status* status);
/* What shape inference knows of the elements of an integer scalar or vector. Fills up to
 * `max_elements` of both arrays, and returns how many there are, or -1 if that is unknown. */
int HR_OutputKnownElements(TF_Output output, int64_t* values, unsigned char* known,
                           int max_elements, TF_Status* status);

void HR_TensorToProto(const TF_Tensor* tensor, TF_Buffer* proto, TF_Status* status);
TF_Tensor* HR_TensorFromProto(const void* proto, size_t length, TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_FRONTEND_H */
