// Kernels of the table ops.
#include <string>
#include <vector>

#include "base/text.h"
#include "devices/cpu/state/lookup_table.h"
#include "devices/cpu/state/shared_handles.h"
#include "devices/kernel_registry.h"
#include "io/lines.h"

namespace headrace {
namespace {

Kernel BindTable(BindContext& b) {
  const AttrValue* shape = b.node().attrs.Find("value_shape");
  const DType key_dtype = b.attr("key_dtype").AsType();
  const TensorType value_type = {b.attr("value_dtype").AsType(),
                                 shape != nullptr ? shape->AsShape() : Shape()};
  const bool is_mutable = b.node().op->name().starts_with("Mutable");
  const auto table = b.device().resources().FindOrCreate<LookupTable>(b.node(), [&]() -> Handle {
    return std::make_shared<LookupTable>(key_dtype, value_type, is_mutable);
  });
  if (table->key_dtype() != key_dtype || table->value_type() != value_type ||
      table->is_mutable() != is_mutable) {
    throw InvalidArgument("The shared name belongs to another kind of table");
  }
  return OutputHandle(b, table);
}

// The inputs of an op that uses a table.
class TableInputs {
 public:
  explicit TableInputs(const BindContext& b) : table_(b, "table") {
    for (int i = 0; i < b.num_inputs(); ++i) types_.push_back(b.input(i));
  }

  std::shared_ptr<LookupTable> Table(const KernelContext& k) const { return table_(k); }

  Tensor operator()(const KernelContext& k, int i) const {
    return Tensor::Borrow(types_[i], k.input(i));
  }

 private:
  HandleInput<LookupTable> table_;
  std::vector<TensorType> types_;
};

using TableUse = void (*)(LookupTable& table, const TableInputs& input, KernelContext& k);

Kernel BindUse(const BindContext& b, TableUse use) {
  return [inputs = TableInputs(b), use](KernelContext& k) { use(*inputs.Table(k), inputs, k); };
}

template <TableUse kUse>
Kernel Bind(BindContext& b) {
  return BindUse(b, kUse);
}

void Find(LookupTable& table, const TableInputs& input, KernelContext& k) {
  table.Find(input(k, 1), input(k, 2), k.output(0));
}

void Insert(LookupTable& table, const TableInputs& input, KernelContext& k) {
  table.Insert(input(k, 1), input(k, 2));
}

void Import(LookupTable& table, const TableInputs& input, KernelContext& k) {
  table.Import(input(k, 1), input(k, 2));
}

void Remove(LookupTable& table, const TableInputs& input, KernelContext& k) {
  table.Remove(input(k, 1));
}

void Size(LookupTable& table, const TableInputs&, KernelContext& k) {
  *k.output<int64_t>(0) = table.size();
}

Kernel BindExport(BindContext& b) {
  return [inputs = TableInputs(b), dtypes = b.node().output_types](KernelContext& k) {
    const auto [keys, values] = inputs.Table(k)->Export();
    if (keys.dtype() != dtypes[0] || values.dtype() != dtypes[1]) {
      throw InvalidArgument("The table maps ", keys.dtype(), " to ", values.dtype());
    }
    k.SetOutput(0, keys);
    k.SetOutput(1, values);
  };
}

// The first `count` lines of a file, or all if that is -1.
std::vector<std::string> Lines(const std::string& path, int64_t count) {
  std::vector<std::string> lines;
  LineReader reader(InputStream::Open(path));
  for (std::string line; reader.count() != count && reader.Next(line);) {
    if (line.empty()) throw InvalidArgument("Line ", reader.count(), " of ", path, " is empty");
    lines.push_back(line);
  }
  if (lines.empty() && count != 0) throw OutOfRange(path, " is empty");
  if (count > reader.count()) {
    throw InvalidArgument("vocab_size is ", count, ", but ", path, " has ", lines.size(), " lines");
  }
  return lines;
}

// A field of each line: the one at `index`, the line's number for -1, or all of it for -2.
Tensor Column(const std::vector<std::string>& lines, int64_t index, std::string_view delimiter,
              DType dtype) {
  Tensor column(dtype, {std::ssize(lines)});
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    const std::string number = StrCat(i);
    std::string_view field = index == -1 ? number : lines[i];
    if (index >= 0) {
      const std::vector<std::string_view> fields = SplitAtAny(field, delimiter);
      if (index >= std::ssize(fields)) {
        throw InvalidArgument("Line ", i + 1, " has no column ", index, ": ", QuoteLine(lines[i]));
      }
      field = fields[index];
    }
    if (dtype == DType::kString) {
      column.data<std::string>()[i] = field;
    } else {
      ParseNumber(field, dtype, column.data(), i);
    }
  }
  return column;
}

Kernel BindTextFile(BindContext& b) {
  const std::string& delimiter = b.attr("delimiter").AsString();
  if (delimiter.size() != 1) throw InvalidArgument("The delimiter must be one byte");
  return [inputs = TableInputs(b), node = b.shared_node(), delimiter](KernelContext& k) {
    const std::vector<std::string> lines =
        Lines(*k.input<std::string>(1), node->attr("vocab_size").AsInt());
    const std::shared_ptr<LookupTable> table = inputs.Table(k);
    table->Import(
        Column(lines, node->attr("key_index").AsInt(), delimiter, table->key_dtype()),
        Column(lines, node->attr("value_index").AsInt(), delimiter, table->value_type().dtype));
  };
}

void AddKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view op, Binder bind) {
    kernels.Add(op, kAllTypes, bind);
    kernels.Add(StrCat(op, "V2"), kAllTypes, bind);
  };
  for (const char* op : {"HashTable", "MutableHashTable", "MutableHashTableOfTensors"})
    add(op, BindTable);
  add("LookupTableFind", Bind<Find>);
  add("LookupTableInsert", Bind<Insert>);
  add("LookupTableImport", Bind<Import>);
  add("LookupTableSize", Bind<Size>);
  add("LookupTableExport", BindExport);
  add("InitializeTable", Bind<Import>);
  add("InitializeTableFromTextFile", BindTextFile);
  kernels.Add("LookupTableRemoveV2", kAllTypes, Bind<Remove>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
