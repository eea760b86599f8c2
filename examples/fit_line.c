/* Fits y = slope * x + offset by gradient descent, through the C API alone.
 *
 *   cc -std=c99 -I include examples/fit_line.c -L LIBRARY_FOLDER -lheadrace -lm
 */
#include <headrace/c_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { kPoints = 32, kSteps = 300 };
static const float kSlope = 3.0F;
static const float kOffset = -0.5F;

static TF_Graph* graph;
static TF_Status* status;

static void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(EXIT_FAILURE);
}

static TF_Output Finish(TF_OperationDescription* description) {
  const TF_Output output = {TF_FinishOperation(description, status), 0};
  Check();
  return output;
}

static TF_Output Op(const char* type, const char* name, int count, const TF_Output* inputs) {
  TF_OperationDescription* description = TF_NewOperation(graph, type, name);
  for (int i = 0; i < count; ++i) TF_AddInput(description, inputs[i]);
  return Finish(description);
}

/* A Placeholder or a VariableV2 of floats. */
static TF_Output Source(const char* type, const char* name, const int64_t* dims, int rank) {
  TF_OperationDescription* description = TF_NewOperation(graph, type, name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", dims, rank);
  return Finish(description);
}

static TF_Output Scalar(const char* name, TF_DataType dtype, void* value) {
  TF_Tensor* tensor = TF_NewTensor(dtype, NULL, 0, value, TF_DataTypeSize(dtype), NULL, NULL);
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", dtype);
  TF_SetAttrTensor(description, "value", tensor, status);
  TF_DeleteTensor(tensor);
  return Finish(description);
}

static float Fetch(TF_Session* session, TF_Output output) {
  TF_Tensor* tensor = NULL;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &tensor, 1, NULL, 0, NULL, status);
  Check();
  const float value = *(const float*)TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return value;
}

/* Runs `updates` many times, so it prepares them once and only lends the data to each run. */
static void Train(TF_Session* session, const TF_Output* inputs, const TF_Operation** updates) {
  float xs[kPoints];
  float ys[kPoints];
  for (int i = 0; i < kPoints; ++i) {
    xs[i] = 2.0F * (float)i / kPoints - 1.0F;
    ys[i] = kSlope * xs[i] + kOffset;
  }
  const int64_t dims[] = {kPoints};
  const HR_TensorView data[] = {{TF_FLOAT, 1, dims, xs}, {TF_FLOAT, 1, dims, ys}};

  HR_PreparedRun* step = HR_SessionPrepare(session, inputs, 2, NULL, 0, updates, 2, status);
  Check();
  for (int i = 0; i < kSteps; ++i) {
    HR_SessionRunPrepared(session, step, NULL, data, NULL, status);
    Check();
  }
  HR_DeletePreparedRun(step);
}

int main(void) {
  graph = TF_NewGraph();
  status = TF_NewStatus();

  const int64_t any_length[] = {-1};
  const TF_Output x = Source("Placeholder", "x", any_length, 1);
  const TF_Output y = Source("Placeholder", "y", any_length, 1);
  const TF_Output slope = Source("VariableV2", "slope", NULL, 0);
  const TF_Output offset = Source("VariableV2", "offset", NULL, 0);

  const TF_Output product = Op("Mul", "product", 2, (TF_Output[]){slope, x});
  const TF_Output line = Op("Add", "line", 2, (TF_Output[]){product, offset});
  const TF_Output errors = Op("SquaredDifference", "errors", 2, (TF_Output[]){line, y});
  const TF_Output axis = Scalar("axis", TF_INT32, &(int32_t){0});
  TF_Output loss = Op("Mean", "loss", 2, (TF_Output[]){errors, axis});

  TF_Output gradients[2];
  TF_AddGradients(graph, &loss, 1, (TF_Output[]){slope, offset}, 2, NULL, status, gradients);
  Check();
  const TF_Output rate = Scalar("rate", TF_FLOAT, &(float){0.1F});
  const TF_Operation* updates[] = {
      Op("ApplyGradientDescent", "slope/update", 3, (TF_Output[]){slope, rate, gradients[0]}).oper,
      Op("ApplyGradientDescent", "offset/update", 3, (TF_Output[]){offset, rate, gradients[1]})
          .oper};
  const TF_Output zero = Scalar("zero", TF_FLOAT, &(float){0});
  const TF_Operation* initializers[] = {
      Op("Assign", "slope/init", 2, (TF_Output[]){slope, zero}).oper,
      Op("Assign", "offset/init", 2, (TF_Output[]){offset, zero}).oper};

  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_DeleteSessionOptions(options);
  Check();
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, initializers, 2, NULL, status);
  Check();
  Train(session, (TF_Output[]){x, y}, updates);
  const float fitted_slope = Fetch(session, slope);
  const float fitted_offset = Fetch(session, offset);
  printf("y = %.4f x %+.4f\n", fitted_slope, fitted_offset);

  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  const bool converged =
      fabsf(fitted_slope - kSlope) < 1e-3F && fabsf(fitted_offset - kOffset) < 1e-3F;
  return converged ? EXIT_SUCCESS : EXIT_FAILURE;
}
