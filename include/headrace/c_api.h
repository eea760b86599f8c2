/* The C API of headrace: build a graph of operations, then run parts of it in a session.
 *
 * TF_* names have the signatures, values and layouts of libtensorflow 2.x. HR_* names add what it
 * lacks. These conventions hold throughout:
 *
 * Ownership. What a function named New, Allocate or Prepare returns is yours, as is every TF_Tensor
 * and TF_Buffer that a call hands back. Release it with the matching Delete, which accepts NULL.
 * Arguments stay yours, and are copied if they are needed after the call. Operations belong to
 * their graph. A returned string belongs to the object that it describes.
 *
 * Errors. A function that takes a TF_Status always sets it. After a failure its result is NULL, 0
 * or -1, it has handed nothing over, and every object is still usable. A NULL where an object, a
 * string or a non-empty array is needed is such a failure, with TF_INVALID_ARGUMENT. A function
 * without a status answers it with NULL or 0, as it does an index that is out of range or a lack of
 * memory. The status itself may be NULL. The library cannot tell a pointer to something deleted.
 *
 * The process. The library never aborts, throws or handles a signal. It prints only what a graph's
 * Print ops or a config's log_device_placement ask for. Once loaded it stays, in spite of dlclose.
 *
 * Threads. Any number of threads may use a graph, a session, a prepared run or a cancellation at
 * once, and a graph may grow while sessions run it. Any other object may be read by many threads
 * or changed by one. Nothing may be deleted while a call is using it.
 *
 * Shapes. A size of -1 is unknown, and so is a number of dimensions of -1.
 *
 * Protocol buffers cross the API serialized, as TensorFlow's messages of the same name. A TF_Buffer
 * that receives one must be empty, as TF_NewBuffer leaves it.
 */
#ifndef HEADRACE_C_API_H
#define HEADRACE_C_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */

/* headrace's own version, such as "0.1.0". */
const char* TF_Version(void);

/* ---- Status ---------------------------------------------------------------------------------- */

typedef enum TF_Code {
  TF_OK = 0,
  TF_CANCELLED = 1,
  TF_UNKNOWN = 2,
  TF_INVALID_ARGUMENT = 3,
  TF_DEADLINE_EXCEEDED = 4,
  TF_NOT_FOUND = 5,
  TF_ALREADY_EXISTS = 6,
  TF_PERMISSION_DENIED = 7,
  TF_RESOURCE_EXHAUSTED = 8,
  TF_FAILED_PRECONDITION = 9,
  TF_ABORTED = 10,
  TF_OUT_OF_RANGE = 11,
  TF_UNIMPLEMENTED = 12,
  TF_INTERNAL = 13,
  TF_UNAVAILABLE = 14,
  TF_DATA_LOSS = 15,
  TF_UNAUTHENTICATED = 16
} TF_Code;

typedef struct TF_Status TF_Status;

TF_Status* TF_NewStatus(void);
void TF_DeleteStatus(TF_Status* status);
void TF_SetStatus(TF_Status* status, TF_Code code, const char* message);
TF_Code TF_GetCode(const TF_Status* status);
/* Empty with TF_OK. Valid until the status is set again. */
const char* TF_Message(const TF_Status* status);
/* The name of the operation at fault, or empty. Valid until the status is set again. */
const char* HR_StatusOperationName(const TF_Status* status);

/* ---- Buffers --------------------------------------------------------------------------------- */

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  void (*data_deallocator)(void* data, size_t length); /* TF_DeleteBuffer calls it, unless NULL */
} TF_Buffer;

TF_Buffer* TF_NewBuffer(void);
TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length);
void TF_DeleteBuffer(TF_Buffer* buffer);
TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

/* ---- Strings --------------------------------------------------------------------------------- */

/* One element of a TF_STRING tensor: any bytes. Use it only through the functions below. */
typedef struct TF_TString {
  size_t opaque[3];
} TF_TString;

/* Where the bytes are: in the element, on the heap, at a distance from it, or borrowed. */
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,
  TF_TSTR_LARGE = 1,
  TF_TSTR_OFFSET = 2,
  TF_TSTR_VIEW = 3
} TF_TString_Type;

/* Makes raw memory an empty string. Every other function needs that to have been done. */
void TF_StringInit(TF_TString* string);
/* If memory runs out, the string becomes empty. */
void TF_StringCopy(TF_TString* string, const char* bytes, size_t size);
/* Borrows `bytes`, which must outlive the string. */
void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size);
const char* TF_StringGetDataPointer(const TF_TString* string);
size_t TF_StringGetSize(const TF_TString* string);
size_t TF_StringGetCapacity(const TF_TString* string);
TF_TString_Type TF_StringGetType(const TF_TString* string);
/* Frees the bytes, and leaves the string empty. */
void TF_StringDealloc(TF_TString* string);

/* Other spellings that programs use. */
#define TF_TString_Init TF_StringInit
#define TF_TString_Copy TF_StringCopy
#define TF_TString_AssignView TF_StringAssignView
#define TF_TString_GetCapacity TF_StringGetCapacity
#define TF_TString_GetType TF_StringGetType
#define TF_TString_GetDataPointer TF_StringGetDataPointer
#define TF_TString_GetSize TF_StringGetSize
#define TF_TString_Dealloc TF_StringDealloc

/* ---- Tensors --------------------------------------------------------------------------------- */

/* The output of a ref variable has the type of its elements plus 100. */
typedef enum TF_DataType {
  HR_NO_DATA_TYPE = 0,
  TF_FLOAT = 1,
  TF_DOUBLE = 2,
  TF_INT32 = 3,
  TF_UINT8 = 4,
  TF_INT16 = 5,
  TF_INT8 = 6,
  TF_STRING = 7,
  TF_COMPLEX64 = 8,
  TF_COMPLEX = 8,
  TF_INT64 = 9,
  TF_BOOL = 10,
  TF_QINT8 = 11,
  TF_QUINT8 = 12,
  TF_QINT32 = 13,
  TF_BFLOAT16 = 14,
  TF_QINT16 = 15,
  TF_QUINT16 = 16,
  TF_UINT16 = 17,
  TF_COMPLEX128 = 18,
  TF_HALF = 19,
  TF_RESOURCE = 20,
  TF_VARIANT = 21,
  TF_UINT32 = 22,
  TF_UINT64 = 23,
  /* Named for programs that list every type. No tensor can have one of these. */
  TF_FLOAT8_E5M2 = 24,
  TF_FLOAT8_E4M3FN = 25,
  TF_FLOAT8_E4M3FNUZ = 26,
  TF_FLOAT8_E4M3B11FNUZ = 27,
  TF_FLOAT8_E5M2FNUZ = 28,
  TF_INT4 = 29,
  TF_UINT4 = 30,
  TF_INT2 = 31,
  TF_UINT2 = 32,
  TF_FLOAT4_E2M1FN = 33,
  HR_DATA_TYPE_MAX = 127 /* not a type: it puts ref types within the range of the enum */
} TF_DataType;

/* The bytes of one element, or 0 if that varies. */
size_t TF_DataTypeSize(TF_DataType dtype);

/* A dense, row-major array, of any type but TF_RESOURCE and TF_VARIANT. */
typedef struct TF_Tensor TF_Tensor;

/* Takes over `data`. `deallocator`, unless NULL, is called exactly once: when the tensor is
 * deleted, or at once if the call fails or has to copy data that is misaligned for its type. The
 * result is NULL if the type or the shape is invalid, or `length` is too small for them. */
TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length, void (*deallocator)(void* data, size_t length, void* arg),
                        void* deallocator_arg);
/* Numbers are left uninitialized. Strings start empty, and are freed with the tensor. It fails as
 * TF_NewTensor does. */
TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length);
void TF_DeleteTensor(TF_Tensor* tensor);
TF_DataType TF_TensorType(const TF_Tensor* tensor);
int TF_NumDims(const TF_Tensor* tensor);
int64_t TF_Dim(const TF_Tensor* tensor, int index);
int64_t TF_TensorElementCount(const TF_Tensor* tensor);
size_t TF_TensorByteSize(const TF_Tensor* tensor);
void* TF_TensorData(const TF_Tensor* tensor);

/* ---- Building a graph ------------------------------------------------------------------------ */

typedef struct TF_Graph TF_Graph;
typedef struct TF_Operation TF_Operation;

/* A symbolic tensor: one output of an operation. */
typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;

TF_Graph* TF_NewGraph(void);
/* The graph and its operations live on until its last session is deleted too. */
void TF_DeleteGraph(TF_Graph* graph);

/* An operation under construction. A mistake in describing it is reported by TF_FinishOperation. */
typedef struct TF_OperationDescription TF_OperationDescription;

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type, const char* name);
/* Checks the operation, infers its shapes and adds it. Deletes `desc`, whatever the outcome. */
TF_Operation* TF_FinishOperation(TF_OperationDescription* desc, TF_Status* status);

/* One call for each of the op's arguments, in their order. */
void TF_AddInput(TF_OperationDescription* desc, TF_Output input);
void TF_AddInputList(TF_OperationDescription* desc, const TF_Output* inputs, int num_inputs);
/* The new operation will run only after `input` has. */
void TF_AddControlInput(TF_OperationDescription* desc, TF_Operation* input);
/* A whole or partial device name, such as "/device:CPU:1". */
void TF_SetDevice(TF_OperationDescription* desc, const char* device);
/* The new operation will run on the device that `other` does. */
void TF_ColocateWith(TF_OperationDescription* desc, TF_Operation* other);

/* Attributes that have defaults, or that the inputs imply, need not be set. */
void TF_SetAttrString(TF_OperationDescription* desc, const char* name, const void* value,
                      size_t length);
void TF_SetAttrStringList(TF_OperationDescription* desc, const char* name,
                          const void* const* values, const size_t* lengths, int num_values);
void TF_SetAttrInt(TF_OperationDescription* desc, const char* name, int64_t value);
void TF_SetAttrIntList(TF_OperationDescription* desc, const char* name, const int64_t* values,
                       int num_values);
void TF_SetAttrFloat(TF_OperationDescription* desc, const char* name, float value);
void TF_SetAttrFloatList(TF_OperationDescription* desc, const char* name, const float* values,
                         int num_values);
void TF_SetAttrBool(TF_OperationDescription* desc, const char* name, unsigned char value);
void TF_SetAttrBoolList(TF_OperationDescription* desc, const char* name,
                        const unsigned char* values, int num_values);
void TF_SetAttrType(TF_OperationDescription* desc, const char* name, TF_DataType value);
void TF_SetAttrTypeList(TF_OperationDescription* desc, const char* name, const TF_DataType* values,
                        int num_values);
void TF_SetAttrShape(TF_OperationDescription* desc, const char* name, const int64_t* dims,
                     int num_dims);
void TF_SetAttrShapeList(TF_OperationDescription* desc, const char* name,
                         const int64_t* const* dims, const int* num_dims, int num_shapes);
void TF_SetAttrTensor(TF_OperationDescription* desc, const char* name, TF_Tensor* value,
                      TF_Status* status);
void TF_SetAttrTensorList(TF_OperationDescription* desc, const char* name, TF_Tensor* const* values,
                          int num_values, TF_Status* status);
/* A function of the graph's library, by name. */
void TF_SetAttrFuncName(TF_OperationDescription* desc, const char* name, const char* value,
                        size_t length);
/* From TensorShapeProtos. */
void TF_SetAttrTensorShapeProto(TF_OperationDescription* desc, const char* name, const void* proto,
                                size_t length, TF_Status* status);
void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* desc, const char* name,
                                    const void* const* protos, const size_t* lengths,
                                    int num_shapes, TF_Status* status);
/* From an AttrValue. */
void TF_SetAttrValueProto(TF_OperationDescription* desc, const char* name, const void* proto,
                          size_t length, TF_Status* status);

/* Adds operations that compute, in dy[i], the derivative of the sum of `y` with respect to x[i].
 * `dx` holds the gradients that flow into each of `y`, or is NULL for ones. The new names start
 * with "gradients/", or the first of "gradients_1/", "gradients_2/"... that is free. */
void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy);
/* The same, with names that start with `prefix`, which must be free, unless it is NULL. */
void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y, int ny,
                               TF_Output* x, int nx, TF_Output* dx, TF_Status* status,
                               TF_Output* dy);

/* ---- Loops ----------------------------------------------------------------------------------- */

/* A loop under construction. Its condition and its body are graphs of their own, in which the
 * inputs stand for the loop's variables. Add operations to both, and set the members that say so.
 */
typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  TF_Output cond_output; /* set it to a scalar bool: whether to go round again */
  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  TF_Output* const body_outputs; /* set each to its variable's next value */
  const char* name;              /* set it: the new operations are named under it */
} TF_WhileParams;

/* A loop whose variables start as `inputs`. End it with one call of either function below, which
 * deletes its graphs and arrays whatever the outcome. */
TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int num_inputs, TF_Status* status);
/* Adds the loop to its graph. `outputs` receives the last value of each variable. */
void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs);
void TF_AbortWhile(const TF_WhileParams* params);

/* ---- Functions ------------------------------------------------------------------------------- */

/* A graph with inputs and outputs. Once it is copied into a graph, its name is an op type there,
 * and a value for TF_SetAttrFuncName. Such a call, like an If, a While, a Case or a
 * PartitionedCall, is added as plain operations. The one that has its name and its outputs is an
 * IdentityN. */
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions; /* there are none: pass NULL */

/* A function of `opers` or, if `num_opers` is -1, of all operations but those of the `inputs`. They
 * may read only one another and the inputs. `append_hash` makes the name differ for different
 * functions. `output_names` and `description` may be NULL. The result is yours to delete. */
TF_Function* TF_GraphToFunction(const TF_Graph* body, const char* name, unsigned char append_hash,
                                int num_opers, const TF_Operation* const* opers, int num_inputs,
                                const TF_Output* inputs, int num_outputs, const TF_Output* outputs,
                                const char* const* output_names, const TF_FunctionOptions* options,
                                const char* description, TF_Status* status);
/* From a FunctionDef. The result is yours to delete. */
TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status);
void TF_DeleteFunction(TF_Function* function);
const char* TF_FunctionName(TF_Function* function);
void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status);
/* The function's own attributes, as AttrValues. They change nothing that it computes. */
void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                  size_t length, TF_Status* status);
void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* value,
                                  TF_Status* status);

/* Fails if an op or a different function has its name. Gradients go through a function's body, so
 * any `gradient` but NULL gives TF_UNIMPLEMENTED. */
void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status);
/* Those that were copied, and those that operations name. An import keeps none that it inlined. */
int TF_GraphNumFunctions(TF_Graph* graph);
/* Hands over copies, which are yours to delete, and returns how many. */
int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int max_functions,
                         TF_Status* status);

/* ---- Importing a graph ----------------------------------------------------------------------- */

/* In these, a `name` is that of a node in the GraphDef, and an index of -1 means its control edge.
 */
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options);
/* The imported operations are named "prefix/name". No operation may be named under it already. */
void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix);
/* For the nodes that name no device. */
void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device);
/* A name, or the prefix, that is taken gets a suffix in place of causing a failure. */
void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char uniquify);
void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char uniquify);
/* The imported operations read, or wait for, `replacement` in place of what is named. */
void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement);
void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* name, TF_Operation* replacement);
/* Every imported operation will run only after `oper` has. */
void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* oper);
/* What the results will hold, in the order of these calls. A mapped tensor gives its replacement.
 */
void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index);
int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options);
void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name);
int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options);

/* The arrays that these hand back belong to the results. */
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results);
void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* num_outputs,
                                           TF_Output** outputs);
void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* num_opers,
                                              TF_Operation*** opers);
/* The input mappings whose tensors the GraphDef does not have. */
void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* num_mappings, const char*** names,
                                                        int** indices);

/* Adds the nodes of a GraphDef to `graph`: all of them, or after a failure none. If ops are
 * unknown, the status is TF_NOT_FOUND and names them all. The results are yours to delete. */
TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status);
/* The same, for options that ask for `num_outputs` outputs and no operations. */
void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int num_outputs,
                                             TF_Status* status);
void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status);

/* ---- Inspecting a graph ---------------------------------------------------------------------- */

/* NULL if there is none. */
TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name);
/* The operations in the order of their creation, and then NULL. Start with *position at 0. */
TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position);

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status);
/* `num_dims` must be the tensor's. If that is unknown, `dims` is left alone. */
void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status);
/* Adds to what is known of the shape, and fails if it contradicts that. */
void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status);
/* Computes a tensor that depends on no feed and no state. For any other it returns 0, with TF_OK.
 */
unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status);

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);
void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status);
void TF_GraphGetOpDef(TF_Graph* graph, const char* op_type, TF_Buffer* op_def, TF_Status* status);
/* An OpList of every op that a graph may use. */
TF_Buffer* TF_GetAllOpList(void);
/* KernelLists, with one entry for each op and device type. An unknown op has none. */
TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op_type, TF_Status* status);

const char* TF_OperationName(TF_Operation* oper);
const char* TF_OperationOpType(TF_Operation* oper);
/* What was asked for, which may be empty. Each session makes its own placement. */
const char* TF_OperationDevice(TF_Operation* oper);
void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* node_def, TF_Status* status);

/* A function that fills an array writes no more than its `max_` argument allows. If it returns a
 * count, that is how many items there are in all. */
int TF_OperationNumInputs(TF_Operation* oper);
TF_Output TF_OperationInput(TF_Input input);
void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int max_inputs);
TF_DataType TF_OperationInputType(TF_Input input);
int TF_OperationInputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status);
int TF_OperationNumOutputs(TF_Operation* oper);
TF_DataType TF_OperationOutputType(TF_Output output);
int TF_OperationOutputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status);
int TF_OperationOutputNumConsumers(TF_Output output);
int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int max_consumers);
int TF_OperationNumControlInputs(TF_Operation* oper);
int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** inputs, int max_inputs);
int TF_OperationNumControlOutputs(TF_Operation* oper);
int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** outputs, int max_outputs);

typedef enum TF_AttrType {
  TF_ATTR_STRING = 0,
  TF_ATTR_INT = 1,
  TF_ATTR_FLOAT = 2,
  TF_ATTR_BOOL = 3,
  TF_ATTR_TYPE = 4,
  TF_ATTR_SHAPE = 5,
  TF_ATTR_TENSOR = 6,
  TF_ATTR_PLACEHOLDER = 7,
  TF_ATTR_FUNC = 8
} TF_AttrType;

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size; /* -1 unless it is a list */
  TF_AttrType type;
  /* The bytes of all its strings, or the dimensions of all its shapes. -1 for one shape of unknown
   * rank, and for other types. */
  int64_t total_size;
} TF_AttrMetadata;

/* Attributes are numbered in the order of their names. A name is written without a final zero. */
int TF_OperationGetNumAttrs(TF_Operation* oper);
int TF_OperationGetAttrNameLength(TF_Operation* oper, int index);
void TF_OperationGetAttrName(TF_Operation* oper, int index, char* name, TF_Status* status);
TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* name,
                                            TF_Status* status);

/* Each fails if the attribute is absent or of another type. */
void TF_OperationGetAttrString(TF_Operation* oper, const char* name, void* value, size_t max_length,
                               TF_Status* status);
/* `values` will point into `storage`, which needs room for the attribute's total_size. */
void TF_OperationGetAttrStringList(TF_Operation* oper, const char* name, void** values,
                                   size_t* lengths, int max_values, void* storage,
                                   size_t storage_size, TF_Status* status);
void TF_OperationGetAttrInt(TF_Operation* oper, const char* name, int64_t* value,
                            TF_Status* status);
void TF_OperationGetAttrIntList(TF_Operation* oper, const char* name, int64_t* values,
                                int max_values, TF_Status* status);
void TF_OperationGetAttrFloat(TF_Operation* oper, const char* name, float* value,
                              TF_Status* status);
void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* name, float* values,
                                  int max_values, TF_Status* status);
void TF_OperationGetAttrBool(TF_Operation* oper, const char* name, unsigned char* value,
                             TF_Status* status);
void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* name, unsigned char* values,
                                 int max_values, TF_Status* status);
void TF_OperationGetAttrType(TF_Operation* oper, const char* name, TF_DataType* value,
                             TF_Status* status);
void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* name, TF_DataType* values,
                                 int max_values, TF_Status* status);
void TF_OperationGetAttrShape(TF_Operation* oper, const char* name, int64_t* dims, int max_dims,
                              TF_Status* status);
/* `dims` will point into `storage`, which needs room for the attribute's total_size. */
void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* name, int64_t** dims,
                                  int* num_dims, int max_shapes, int64_t* storage, int storage_size,
                                  TF_Status* status);
void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name, TF_Tensor** value,
                               TF_Status* status);
void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name, TF_Tensor** values,
                                   int max_values, TF_Status* status);
void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                         TF_Status* status);
void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* name,
                                             TF_Buffer** values, int max_values, TF_Status* status);
void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                   TF_Status* status);

/* ---- Sessions -------------------------------------------------------------------------------- */

typedef struct TF_SessionOptions TF_SessionOptions;

TF_SessionOptions* TF_NewSessionOptions(void);
void TF_DeleteSessionOptions(TF_SessionOptions* options);
/* Sessions run in this process: TF_NewSession refuses any target but the empty one. */
void TF_SetTarget(TF_SessionOptions* options, const char* target);
/* From a ConfigProto. Its device_count, thread counts, allow_soft_placement, log_device_placement
 * and operation_timeout_in_ms apply, and a cluster_def is refused. The other fields
 * tune TensorFlow's own machinery, and have no effect. */
void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status);

/* Runs a graph, and holds the values of its variables and the contents of its queues. */
typedef struct TF_Session TF_Session;

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status);
/* Adds to `graph` the graph of a SavedModel that has exactly these tags, and opens a session in
 * which its variables are restored and its tables filled. After a failure the graph is as it was.
 * `run_options` is NULL or applies to that work. `meta_graph_def` is NULL or receives the
 * MetaGraphDef, which holds the signatures. A saved_model.pbtxt gives TF_UNIMPLEMENTED. */
TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* directory,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status);
/* Cancels the runs in progress, refuses later ones, and frees the session's state. */
void TF_CloseSession(TF_Session* session, TF_Status* status);
void TF_DeleteSession(TF_Session* session, TF_Status* status);

/* Computes `outputs` and runs `targets`, with `input_values` standing in for `inputs`. Only what
 * they depend on runs. Fed tensors are never written, and fetched ones share memory with nothing.
 * After a failure every one of `output_values` is NULL.
 *
 * `run_options` is NULL or a RunOptions, whose timeout_in_ms, trace_level and
 * output_partition_graphs apply. `run_metadata` is NULL or receives a RunMetadata. */
void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status);

/* A partial run is one run spread over several calls. The setup names all that they will feed,
 * fetch and run. Each call gives or asks for some of that, once, and fails if it would need a feed
 * that has not been given yet. */
void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int num_inputs,
                         const TF_Output* outputs, int num_outputs,
                         const TF_Operation* const* targets, int num_targets, const char** handle,
                         TF_Status* status);
void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                    int num_targets, TF_Status* status);
/* Abandons what is left of the run, and frees the handle. Until then a copy of its text serves too.
 */
void TF_DeletePRunHandle(const char* handle);

typedef struct TF_DeviceList TF_DeviceList;

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status);
void TF_DeleteDeviceList(TF_DeviceList* list);
int TF_DeviceListCount(const TF_DeviceList* list);
const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status);
const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status);
int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status);
/* A random number, which tells the device from those of other sessions. */
uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status);

/* ---- Prepared runs --------------------------------------------------------------------------- */

/* The feeds, fetches and targets of a run, resolved once. It may be deleted after its session, but
 * only that session can run it. */
typedef struct HR_PreparedRun HR_PreparedRun;

HR_PreparedRun* HR_SessionPrepare(TF_Session* session, const TF_Output* inputs, int num_inputs,
                                  const TF_Output* outputs, int num_outputs,
                                  const TF_Operation* const* targets, int num_targets,
                                  TF_Status* status);
void HR_DeletePreparedRun(HR_PreparedRun* prepared);

/* A tensor that is lent for one call. `data` is laid out as TF_TensorData's is, and aligned for the
 * type of its elements. */
typedef struct HR_TensorView {
  TF_DataType dtype;
  int num_dims;
  const int64_t* dims;
  const void* data;
} HR_TensorView;

/* Stops the runs that it is given to, now or later, with TF_CANCELLED. It cannot be reset. */
typedef struct HR_Cancellation HR_Cancellation;

HR_Cancellation* HR_NewCancellation(void);
void HR_DeleteCancellation(HR_Cancellation* cancellation);
void HR_Cancel(HR_Cancellation* cancellation);

/* Any member may be NULL. */
typedef struct HR_RunControl {
  const TF_Buffer* run_options; /* as for TF_SessionRun */
  TF_Buffer* run_metadata;      /* the same */
  HR_Cancellation* cancellation;
  /* Called about ten times a second, on the caller's thread, while the run waits. True cancels. */
  bool (*interrupted)(void* arg);
  void* interrupted_arg;
} HR_RunControl;

/* TF_SessionRun without its look-up. The arrays are as long as those that were prepared, and in
 * their order. `control` may be NULL. */
void HR_SessionRunPrepared(TF_Session* session, HR_PreparedRun* prepared,
                           const HR_RunControl* control, const HR_TensorView* input_values,
                           TF_Tensor** output_values, TF_Status* status);

/* The same, but it writes into tensors of yours, such as those that an earlier run handed over.
 * Each must have its result's type and shape, hold numbers, start at a multiple of 64 bytes as an
 * allocated tensor does, and share no memory with an input or another output. After a failure their
 * values are unspecified.
 *
 * Once the feeds' shapes have been seen, this takes no memory from the heap, unless the run has
 * strings, shapes that depend on data, ops that wait, a rank above 6, or over 64 feeds and fetches.
 */
void HR_SessionRunInto(TF_Session* session, HR_PreparedRun* prepared, const HR_RunControl* control,
                       const HR_TensorView* input_values, TF_Tensor* const* output_values,
                       TF_Status* status);

/* TF_SessionPRun, with lent feeds and a control. A partial run reports no metadata. */
void HR_SessionPRun(TF_Session* session, const char* handle, const HR_RunControl* control,
                    const TF_Output* inputs, const HR_TensorView* input_values, int num_inputs,
                    const TF_Output* outputs, TF_Tensor** output_values, int num_outputs,
                    const TF_Operation* const* targets, int num_targets, TF_Status* status);

/* ---- Host functions -------------------------------------------------------------------------- */

/* Computes a PyFunc or PyFuncStateless operation, on any thread and perhaps on several at once. It
 * either fills `outputs` with new tensors of the types in the operation's Tout, or sets `status`.
 * The library deletes whatever `outputs` then holds. */
typedef void (*HR_HostFunction)(void* arg, const HR_TensorView* inputs, int num_inputs,
                                TF_Tensor** outputs, int num_outputs, TF_Status* status);

/* Serves the operations, in every graph of the process, whose attribute `token` has that value.
 * `release`, unless NULL, is called exactly once: when the function has been unregistered and its
 * last call has returned, or at once if the token is taken. The Python package takes "kernels". */
void HR_RegisterHostFunction(const char* token, HR_HostFunction function, void* arg,
                             void (*release)(void* arg), TF_Status* status);
void HR_UnregisterHostFunction(const char* token);

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
