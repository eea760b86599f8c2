#include "io/examples.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/status.h"
#include "base/wire.h"
#include "io/feature_column.h"
#include "io/lines.h"

namespace headrace {
namespace {

// An Example has the first of these fields. Each holds a map.
enum ExampleField { kContext = 1, kFeatureLists = 2 };
enum MapField { kEntry = 1 };
enum EntryField { kKey = 1, kValue = 2 };

constexpr size_t kEmpty = -1;
constexpr double kNanosPerFeature = 50;

// The value is never a null view, which stands for a missing key.
std::pair<std::string_view, std::string_view> KeyAndValue(std::string_view entry) {
  std::pair<std::string_view, std::string_view> parts("", "");
  for (WireReader reader(entry); reader.Next();) {
    if (reader.field() == kKey) parts.first = reader.Bytes();
    if (reader.field() == kValue) parts.second = reader.Bytes();
  }
  return parts;
}

size_t HashOf(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

ExampleParser::ExampleParser(std::vector<FeatureSpec> specs, bool is_batch)
    : specs_(std::move(specs)),
      is_batch_(is_batch),
      has_lists_(std::ranges::any_of(specs_, &FeatureSpec::is_list)),
      slots_(std::bit_ceil(4 * specs_.size() + 1), kEmpty) {
  for (size_t i = 0; i < specs_.size(); ++i) {
    size_t slot = HashOf(specs_[i].key);
    while (slots_[slot &= slots_.size() - 1] != kEmpty) ++slot;
    slots_[slot] = i;
  }
}

// Messages that lie end to end merge, and the last entry for a key wins.
void ExampleParser::Locate(std::string_view example, std::string_view* found, size_t stride) const {
  for (WireReader part(example); part.Next();) {
    const bool is_list = has_lists_ && part.field() == kFeatureLists;
    if (!is_list && part.field() != kContext) continue;
    for (WireReader map(part.Bytes()); map.Next();) {
      if (map.field() != kEntry) continue;
      const auto [key, value] = KeyAndValue(map.Bytes());
      for (size_t slot = HashOf(key); slots_[slot &= slots_.size() - 1] != kEmpty; ++slot) {
        const size_t i = slots_[slot];
        if (specs_[i].is_list == is_list && specs_[i].key == key) found[i * stride] = value;
      }
    }
  }
}

void ExampleParser::Parse(std::span<const std::string> examples, std::span<const std::string> names,
                          std::span<ParsedFeature> results, ThreadPool& pool) const {
  if (specs_.empty()) return;
  if (!names.empty() && names.size() != examples.size()) {
    throw InvalidArgument("There are ", examples.size(), " examples but ", names.size(), " names");
  }
  const size_t count = examples.size();
  std::vector<std::string_view> found(specs_.size() * count);
  const double nanos = kNanosPerFeature * static_cast<double>(specs_.size());
  pool.ParallelRanges(std::ssize(examples), nanos, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      try {
        Locate(examples[i], &found[i], count);
      } catch (const Error&) {
        throw InvalidArgument("Could not parse example input ", i, ", which is ",
                              QuoteLine(examples[i]));
      }
    }
  });
  // Threads share the features, and then the examples of a large one.
  const double column_nanos = kNanosPerFeature * static_cast<double>(count);
  pool.ParallelRanges(std::ssize(specs_), column_nanos, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const FeatureColumn column = {specs_[i], std::span(found).subspan(i * count, count), names,
                                    is_batch_};
      DecodeColumn(column, results[i], pool);
    }
  });
}

}  // namespace headrace
