// Tables from keys to values. The first version of each op names its table by two strings, a
// container and a name, and the second by a resource.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

Shape HandleShape(DType dtype) { return dtype == DType::kResource ? Shape() : Shape{2}; }

// A handle's contents are the type of a key and that of a value.
void TableShape(ShapeContext& c) {
  const AttrValue* value_shape = c.node().attrs.Find("value_shape");
  c.set_output(0, HandleShape(c.node().output_types[0]));
  c.set_output_contents(0, {{c.attr("key_dtype").AsType(), {}},
                            {c.attr("value_dtype").AsType(),
                             value_shape != nullptr ? value_shape->AsShape() : Shape()}});
}

void UseShape(ShapeContext& c) {
  c.input(0).Merge(HandleShape(c.input_dtype(0)));
  ScalarShapes(c);
}

// The kernel checks that the default has the shape of the table's values.
void FindShape(ShapeContext& c) {
  UseShape(c);
  c.set_output(0, c.input(1).Concat(c.input(2)));
}

void ExportShape(ShapeContext& c) {
  UseShape(c);
  const std::vector<TensorType>& entry = c.input_facts(0).contents;
  c.set_output(0, {kUnknownDim});
  c.set_output(1, entry.size() == 2 ? Shape{kUnknownDim}.Concat(entry[1].shape) : Shape::Unknown());
}

void ImportShape(ShapeContext& c) {
  UseShape(c);
  MergeDims(c.input(1).WithRank(1).dim(0), c.input(2).WithRankAtLeast(1).dim(0));
}

void TextFileShape(ShapeContext& c) {
  UseShape(c);
  c.input(1).WithRank(0);
}

void DefineVersion(OpRegistry& ops, std::string_view suffix, std::string_view handle) {
  const auto add = [&](std::string_view name) -> OpDef& {
    return ops.Add(StrCat(name, suffix)).Is(Trait::kStateful).NotDifferentiable();
  };
  const auto add_table = [&](std::string_view name) -> OpDef& {
    return add(name)
        .Output(handle)
        .Attr("container: string = ''")
        .Attr("shared_name: string = ''")
        .Attr("use_node_name_sharing: bool = false")
        .Attr("key_dtype: {string, int32, int64}")
        .Attr("value_dtype: type")
        .Infer(TableShape);
  };
  const auto add_use = [&](std::string_view name, ShapeFn shape) -> OpDef& {
    return add(name).Input(handle).Infer(shape);
  };
  const auto add_keyed = [&](std::string_view name, ShapeFn shape) -> OpDef& {
    return add_use(name, shape).Input("keys: Tin").Attr("Tin: type");
  };
  add_table("HashTable");
  add_table("MutableHashTable");
  add_table("MutableHashTableOfTensors").Attr("value_shape: shape = []");
  add_keyed("LookupTableFind", FindShape)
      .Input("default_value: Tout")
      .Output("values: Tout")
      .Attr("Tout: type");
  add_keyed("LookupTableInsert", UseShape).Input("values: Tout").Attr("Tout: type");
  add_keyed("LookupTableImport", ImportShape).Input("values: Tout").Attr("Tout: type");
  if (!suffix.empty()) add_keyed("LookupTableRemove", UseShape);
  add_use("LookupTableSize", UseShape).Output("size: int64");
  add_use("LookupTableExport", ExportShape)
      .Output("keys: Tkeys")
      .Output("values: Tvalues")
      .Attr("Tkeys: type")
      .Attr("Tvalues: type");
  add_use("InitializeTable", ImportShape)
      .Input("keys: Tkey")
      .Input("values: Tval")
      .Attr("Tkey: type")
      .Attr("Tval: type");
  add_use("InitializeTableFromTextFile", TextFileShape)
      .Input("filename: string")
      .Attr("key_index: int >= -2")
      .Attr("value_index: int >= -2")
      .Attr("vocab_size: int >= -1 = -1")
      .Attr("delimiter: string = '\t'");
}

void DefineOps(OpRegistry& ops) {
  DefineVersion(ops, "", "table_handle: string");
  DefineVersion(ops, "V2", "table_handle: resource");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
