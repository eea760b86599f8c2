// Datasets, and the iterators that read them. A dataset is a scalar variant.
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

using Specs = std::vector<std::string_view>;

constexpr std::string_view kInput = "input_dataset: variant";
constexpr std::string_view kCaptured = "other_arguments: Targuments";

// Every input is a scalar, but for those that hold an element's components and for these.
void CheckInputs(ShapeContext& c) {
  constexpr std::array<std::string_view, 4> kVectors = {"filenames", "optimizations",
                                                        "padded_shapes", "select_cols"};
  int next = 0;
  for (const ArgDef& arg : c.node().op->inputs()) {
    for (const int end = next + arg.Count(c.node().attrs); next < end; ++next) {
      if (!arg.type_list_attr.empty()) continue;
      const bool is_vector = std::ranges::count(kVectors, arg.name) > 0;
      if (c.input(next).rank() > (is_vector ? 1 : 0)) {
        throw InvalidArgument(arg.name, " must be a ", is_vector ? "vector" : "scalar",
                              ", but has shape ", c.input(next));
      }
    }
  }
}

void ScalarResult(ShapeContext& c) {
  CheckInputs(c);
  ScalarShapes(c);
}

void ElementResult(ShapeContext& c) {
  CheckInputs(c);
  const std::vector<Shape>& shapes = c.attr("output_shapes").AsShapes();
  if (std::ssize(shapes) != c.num_outputs())
    throw InvalidArgument("output_shapes must have a shape for each of output_types");
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shapes[i]);
}

// All are stateful, so that no pass builds a dataset outside its session.
OpDef& Add(OpRegistry& ops, std::string_view name, const Specs& inputs, const Specs& attrs = {}) {
  OpDef& op = ops.Add(name).Is(Trait::kStateful).Infer(ScalarResult).NotDifferentiable();
  for (const std::string_view input : inputs) op.Input(input);
  for (const std::string_view attr : attrs) op.Attr(attr);
  for (const ArgDef& arg : std::vector(op.inputs())) {
    const bool is_captured = arg.name.find("other_arg") != std::string::npos;
    if (is_captured) op.Attr(arg.type_attr + ": list(type) >= 0");
  }
  return op;
}

OpDef& Described(OpDef& op) {
  return op.Attr("output_types: list(type) >= 1").Attr("output_shapes: list(shape) >= 1");
}

// A dataset whose op does not say what its elements are.
void AddSource(OpRegistry& ops, std::string_view name, const Specs& inputs,
               const Specs& attrs = {}) {
  Add(ops, name, inputs, attrs).Output("handle: variant");
}

void AddDataset(OpRegistry& ops, std::string_view name, const Specs& inputs,
                const Specs& attrs = {}) {
  Described(Add(ops, name, inputs, attrs)).Output("handle: variant");
}

void DefineSources(OpRegistry& ops) {
  for (const char* name : {"TensorDataset", "TensorSliceDataset"}) {
    AddSource(ops, name, {"components: Toutput_types"},
              {"Toutput_types: list(type) >= 1", "output_shapes: list(shape) >= 1"});
  }
  AddDataset(ops, "RangeDataset", {"start: int64", "stop: int64", "step: int64"});
  AddDataset(ops, "GeneratorDataset",
             {"init_func_other_args: Tinit_func_args", "next_func_other_args: Tnext_func_args",
              "finalize_func_other_args: Tfinalize_func_args"},
             {"init_func: func", "next_func: func", "finalize_func: func"});
  for (const char* name : {"TextLineDataset", "TFRecordDataset"})
    AddSource(ops, name, {"filenames: string", "compression_type: string", "buffer_size: int64"});
  Specs layout = {"filenames: string", "header_bytes: int64", "record_bytes: int64",
                  "footer_bytes: int64", "buffer_size: int64"};
  AddSource(ops, "FixedLengthRecordDataset", layout);
  layout.emplace_back("compression_type: string");
  AddSource(ops, "FixedLengthRecordDatasetV2", layout);
}

void DefineSequences(OpRegistry& ops) {
  for (const char* name : {"TakeDataset", "SkipDataset", "RepeatDataset"})
    AddDataset(ops, name, {kInput, "count: int64"});
  AddDataset(ops, "ShardDataset", {kInput, "num_shards: int64", "index: int64"},
             {"require_non_empty: bool = false"});
  AddDataset(ops, "ConcatenateDataset", {kInput, "another_dataset: variant"});
  AddDataset(ops, "ZipDataset", {"input_datasets: N * variant"}, {"N: int >= 1"});
  AddDataset(ops, "CacheDataset", {kInput, "filename: string"});
  AddDataset(ops, "PrefetchDataset", {kInput, "buffer_size: int64"},
             {"slack_period: int = 0", "legacy_autotune: bool = true"});
  Specs shuffle = {kInput, "buffer_size: int64", "seed: int64", "seed2: int64"};
  AddDataset(ops, "ShuffleDataset", shuffle, {"reshuffle_each_iteration: bool = true"});
  shuffle.emplace_back("count: int64");
  AddDataset(ops, "ShuffleAndRepeatDataset", shuffle);
  AddDataset(ops, "OptimizeDataset", {kInput, "optimizations: string"},
             {"optimization_configs: list(string) = []"});
  AddDataset(ops, "ModelDataset", {kInput}, {"algorithm: int = 0", "cpu_budget: int = 0"});
}

void DefineBatches(OpRegistry& ops) {
  for (const std::string version : {"", "V2"}) {
    Specs plain = {kInput, "batch_size: int64"};
    Specs padded = {kInput, "batch_size: int64", "padded_shapes: N * int64",
                    "padding_values: Toutput_types"};
    Specs attrs;
    if (version == "V2") {
      for (Specs* inputs : {&plain, &padded}) inputs->emplace_back("drop_remainder: bool");
      attrs = {"parallel_copy: bool = false"};
    }
    AddDataset(ops, "BatchDataset" + version, plain, attrs);
    attrs.insert(attrs.end(), {"Toutput_types: list(type) >= 1", "output_shapes: list(shape) >= 1",
                               "N: int >= 1"});
    AddSource(ops, "PaddedBatchDataset" + version, padded, attrs);
  }
  AddDataset(ops, "WindowDataset",
             {kInput, "size: int64", "shift: int64", "stride: int64", "drop_remainder: bool"});
}

void DefineMaps(OpRegistry& ops) {
  Specs attrs = {"f: func", "use_inter_op_parallelism: bool = true",
                 "preserve_cardinality: bool = false"};
  AddDataset(ops, "MapDataset", {kInput, kCaptured}, attrs);
  AddDataset(ops, "ExperimentalMapDataset", {kInput, kCaptured}, attrs);
  attrs.emplace_back("sloppy: bool = false");
  AddDataset(ops, "ParallelMapDataset", {kInput, kCaptured, "num_parallel_calls: int32"}, attrs);
  AddDataset(ops, "FilterDataset", {kInput, kCaptured}, {"predicate: func"});
  AddDataset(ops, "FlatMapDataset", {kInput, kCaptured}, {"f: func"});
  Specs cycle = {kInput, kCaptured, "cycle_length: int64", "block_length: int64"};
  AddDataset(ops, "InterleaveDataset", cycle, {"f: func"});
  cycle.emplace_back("num_parallel_calls: int64");
  AddDataset(ops, "ParallelInterleaveDatasetV2", cycle, {"f: func", "sloppy: bool = false"});
}

// Until 1.14, the names of these began with "Experimental".
void DefineExperimental(OpRegistry& ops, const std::string& prefix) {
  const auto add = [&](const char* name, const Specs& inputs, const Specs& attrs = {}) {
    AddDataset(ops, prefix + name, inputs, attrs);
  };
  for (const char* name : {"IgnoreErrorsDataset", "UnbatchDataset", "UniqueDataset"})
    add(name, {kInput});
  add("RandomDataset", {"seed: int64", "seed2: int64"});
  add("CSVDataset", {"filenames: string", "compression_type: string", "buffer_size: int64",
                     "header: bool", "field_delim: string", "use_quote_delim: bool",
                     "na_value: string", "select_cols: int64", "record_defaults: output_types"});
  add("DirectedInterleaveDataset",
      {"selector_input_dataset: variant", "data_input_datasets: N * variant"}, {"N: int >= 1"});
  add("MapAndBatchDataset",
      {kInput, kCaptured, "batch_size: int64", "num_parallel_calls: int64", "drop_remainder: bool"},
      {"f: func", "preserve_cardinality: bool = false"});
  add("ParallelInterleaveDataset",
      {kInput, kCaptured, "cycle_length: int64", "block_length: int64", "sloppy: bool",
       "buffer_output_elements: int64", "prefetch_input_elements: int64"},
      {"f: func"});
  add("ScanDataset", {kInput, "initial_state: Tstate", kCaptured},
      {"f: func", "Tstate: list(type) >= 1", "preserve_cardinality: bool = false"});
  add("TakeWhileDataset", {kInput, kCaptured}, {"predicate: func"});
  add("GroupByWindowDataset",
      {kInput, "key_func_other_arguments: Tkey_func_other_arguments",
       "reduce_func_other_arguments: Treduce_func_other_arguments",
       "window_size_func_other_arguments: Twindow_size_func_other_arguments"},
      {"key_func: func", "reduce_func: func", "window_size_func: func"});
  add("GroupByReducerDataset",
      {kInput, "key_func_other_arguments: Tkey_func_other_arguments",
       "init_func_other_arguments: Tinit_func_other_arguments",
       "reduce_func_other_arguments: Treduce_func_other_arguments",
       "finalize_func_other_arguments: Tfinalize_func_other_arguments"},
      {"key_func: func", "init_func: func", "reduce_func: func", "finalize_func: func"});
  add("ParseExampleDataset", {kInput, "num_parallel_calls: int64", "dense_defaults: Tdense"},
      {"sparse_keys: list(string) >= 0", "dense_keys: list(string) >= 0",
       "sparse_types: list({float, int64, string}) >= 0",
       "Tdense: list({float, int64, string}) >= 0", "dense_shapes: list(shape) >= 0",
       "sloppy: bool = false"});
  add("MaxIntraOpParallelismDataset", {kInput, "max_intra_op_parallelism: int64"});
  add("PrivateThreadPoolDataset", {kInput, "num_threads: int64"});
  Add(ops, prefix + "DatasetCardinality", {kInput}).Output("cardinality: int64");
  Add(ops, prefix + "DatasetToTFRecord", {kInput, "filename: string", "compression_type: string"});
}

// An op whose outputs are the components of an element.
void AddReader(OpRegistry& ops, std::string_view name, const Specs& inputs,
               const Specs& attrs = {}) {
  Described(Add(ops, name, inputs, attrs)).Output("components: output_types").Infer(ElementResult);
}

void DefineIterators(OpRegistry& ops) {
  for (const std::string version : {"", "V2"}) {
    Described(Add(ops, "Iterator" + version, {}, {"shared_name: string", "container: string"}))
        .Output("handle: resource");
    Add(ops, "IteratorFromStringHandle" + version, {"string_handle: string"},
        {"output_types: list(type) >= 0 = []", "output_shapes: list(shape) >= 0 = []"})
        .Output("resource_handle: resource");
  }
  Described(Add(ops, "OneShotIterator", {},
                {"dataset_factory: func", "container: string = ''", "shared_name: string = ''"}))
      .Output("handle: resource");
  Add(ops, "MakeIterator", {"dataset: variant", "iterator: resource"});
  Add(ops, "IteratorToStringHandle", {"resource_handle: resource"}).Output("string_handle: string");
  AddReader(ops, "IteratorGetNext", {"iterator: resource"});
  AddReader(ops, "IteratorGetNextSync", {"iterator: resource"});
  AddReader(ops, "DatasetToSingleElement", {"dataset: variant"});
  AddReader(ops, "ReduceDataset", {kInput, "initial_state: Tstate", kCaptured},
            {"f: func", "Tstate: list(type) >= 1", "use_inter_op_parallelism: bool = true"});
}

void DefineOptionals(OpRegistry& ops) {
  Described(Add(ops, "IteratorGetNextAsOptional", {"iterator: resource"}))
      .Output("optional: variant");
  Add(ops, "OptionalFromValue", {"components: Toutput_types"}, {"Toutput_types: list(type) >= 1"})
      .Output("optional: variant");
  Add(ops, "OptionalNone", {}).Output("optional: variant");
  Add(ops, "OptionalHasValue", {"optional: variant"}).Output("has_value: bool");
  AddReader(ops, "OptionalGetValue", {"optional: variant"});
}

void DefineOps(OpRegistry& ops) {
  DefineSources(ops);
  DefineSequences(ops);
  DefineBatches(ops);
  DefineMaps(ops);
  DefineExperimental(ops, "");
  DefineExperimental(ops, "Experimental");
  DefineIterators(ops);
  DefineOptionals(ops);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
