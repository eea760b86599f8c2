// The extension headrace._core, and its functions that need no graph. _core.pyi has the types.
#include <string_view>

#include "attrs.h"
#include "autodiff.h"
#include "checkpoints.h"
#include "cluster.h"
#include "graph.h"
#include "headrace/frontend_debugging.h"
#include "records.h"
#include "session.h"

namespace headrace::bindings {
namespace {

py::list Args(const HR_OpDef* op, bool (*get)(const HR_OpDef*, int, HR_ArgDef*)) {
  py::list args;
  HR_ArgDef arg;
  for (int i = 0; get(op, i, &arg); ++i) {
    args.append(py::make_tuple(arg.name, arg.dtype, arg.type_attr, arg.number_attr,
                               arg.type_list_attr, arg.is_ref));
  }
  return args;
}

py::object OpSchema(py::handle op_type) {
  const HR_OpDef* op = HR_FindOpDef(Text(op_type));
  if (op == nullptr) return py::none();
  py::list attrs;
  HR_AttrDef attr;
  for (int i = 0; HR_OpDefAttr(op, i, &attr); ++i) {
    attrs.append(py::make_tuple(attr.name, int{attr.type}, attr.is_list, attr.has_default,
                                attr.default_type, attr.allowed_types));
  }
  return py::make_tuple(Args(op, HR_OpDefInput), Args(op, HR_OpDefOutput), attrs);
}

py::object OpSupport(py::handle op_type) {
  const HR_OpDef* op = HR_FindOpDef(Text(op_type));
  if (op == nullptr) return py::none();
  HR_OpSupport support;
  HR_OpDefSupport(op, &support);
  return py::make_tuple(support.has_gradient, support.stops_gradients, support.is_expanded,
                        support.cpu_types, support.is_stateful);
}

py::object OpNames() {
  std::vector<const char*> names(HR_ListOps(nullptr, 0));
  HR_ListOps(names.data(), std::ssize(names));
  py::list result;
  for (const char* name : names) result.append(name);
  return result;
}

py::object TensorToProto(py::handle pair) {
  const Status status;
  const Buffer proto;
  HR_TensorToProto(TensorFromPair(pair).get(), proto.get(), status.get());
  status.Check();
  return proto.bytes();
}

py::object TensorFromProto(std::string_view proto) {
  const Status status;
  OwnedTensor tensor(HR_TensorFromProto(proto.data(), proto.size(), status.get()));
  status.Check();
  return PairFromTensor(std::move(tensor));
}

py::object SurveyGpus() {
  const Status status;
  const Buffer text;
  HR_SurveyGpus(text.get(), status.get());
  status.Check();
  return text.bytes();
}

py::tuple ReadProfile() {
  const Status status;
  const Buffer totals;
  const Buffer metadata;
  const size_t arena_bytes = HR_ReadProfile(totals.get(), metadata.get(), status.get());
  status.Check();
  return py::make_tuple(totals.bytes(), metadata.bytes(), arena_bytes);
}

}  // namespace
}  // namespace headrace::bindings

PYBIND11_MODULE(_core, module) {
  using namespace headrace::bindings;
  ImportNumPy();
  module.def("op_schema", OpSchema);
  module.def("op_support", OpSupport);
  module.def("gpu_kernel_types", HR_GpuKernelTypes);
  module.def("survey_gpus", SurveyGpus);
  module.def("op_names", OpNames);
  module.def("tensor_to_proto", TensorToProto);
  module.def("tensor_from_proto", TensorFromProto);
  module.def("start_profile", HR_StartProfile);
  module.def("read_profile", ReadProfile);
  BindGraph(module);
  BindAutodiff(module);
  BindSessions(module);
  BindHostFunctions(module);
  BindRecords(module);
  BindCheckpoints(module);
  BindCluster(module);
}
