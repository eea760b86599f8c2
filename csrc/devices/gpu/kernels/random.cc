// Samplers. They take the CPU's streams, and turn the same blocks of bits into the same values, up
// to the rounding of logarithms and sines. A thread makes the values of one block.
#include <bit>

#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"
#include "devices/philox.h"

namespace headrace::gpu {
namespace {

// See devices/philox.h.
constexpr const char* kPhilox = R"(
#define WIDTH (16 / (int)sizeof(T))
FUNCTION void philox(u64 key, u64 stream, u64 position, unsigned* x) {
  x[0] = position; x[1] = position >> 32; x[2] = stream; x[3] = stream >> 32;
  unsigned key0 = key, key1 = key >> 32;
  UNROLL for (int turn = 0; turn < 10; ++turn) {
    const unsigned a = x[0], b = x[2];
    x[0] = HIGH_PRODUCT(0xCD9E8D57u, b) ^ x[1] ^ key0;
    x[1] = 0xCD9E8D57u * b;
    x[2] = HIGH_PRODUCT(0xD2511F53u, a) ^ x[3] ^ key1;
    x[3] = 0xD2511F53u * a;
    key0 += 0x9E3779B9u;
    key1 += 0xBB67AE85u;
  }
})";

// The CPU finds the angle in double precision. Two floats come as close.
constexpr const char* kForFloat32 = R"(
#define UNIT(j) ((T)(bits[j] & 0x7FFFFFu) / 8388608.0f)
#define ANGLE(unit) fma(unit, 6.2831854820251465f, unit * -1.7484555314695172e-7f))";
constexpr const char* kForFloat64 = R"(
#define UNIT(j) \
  ((T)(((u64)bits[2 * (j)] << 32 | bits[2 * (j) + 1]) & (~(u64)0 >> 12)) / 4503599627370496.0)
#define ANGLE(unit) (6.283185307179586 * unit))";

// Standard normal values by the Box-Muller transform.
constexpr const char* kNormals = R"(
FUNCTION void normals(const unsigned* bits, T* values) {
  for (int j = 0; j < WIDTH; j += 2) {
    const T radius = sqrt(-2 * log(fmax(UNIT(j), (T)1e-7))), unit = UNIT(j + 1);
    values[j] = sin(ANGLE(unit)) * radius;
    values[j + 1] = cos(ANGLE(unit)) * radius;
  }
})";

// `fill` sets the WIDTH `values` of thread `i`. DRAW(n) puts block n of the stream in `bits`.
Launch Sampling(const BindContext& b, KernelText& text, std::string_view fill) {
  const auto& [dtype, shape] = b.output(0);
  text.Define("#define DRAW(n) philox(key, stream, (u64)position + (n), bits)");
  text.Output("y").Size("count", shape.num_elements()).Word("key").Word("stream").Word("position");
  return text.ForEach(CeilDivide(static_cast<int64_t>(b.output(0).bytes()), sizeof(Philox::Block)),
                      StrCat("unsigned bits[4];\nT values[WIDTH];\n", fill, R"(
UNROLL for (int j = 0; j < WIDTH; ++j) if (i * WIDTH + j < count) y[i * WIDTH + j] = values[j];)"));
}

// `words` are passed in front of the generator's state.
void Sample(KernelContext& k, const Launch& launch, const BitSource& source, int64_t count,
            Dims words = {}) {
  const Philox start = source.Reserve(k, count * kBlocksPerValue);
  for (const uint64_t word : {start.key(), start.stream(), start.position()})
    words.push_back(std::bit_cast<int64_t>(word));
  launch.Run(&k, {.words = words});
}

Kernel BindFloats(const BindContext& b, std::string_view fill) {
  const auto& [dtype, shape] = b.output(0);
  KernelText text(b, dtype);
  text.Define(kPhilox)
      .Define(dtype == DType::kFloat32 ? kForFloat32 : kForFloat64)
      .Define(kNormals);
  return [launch = Sampling(b, text, fill), source = BitSource(b),
          count = shape.num_elements()](KernelContext& k) { Sample(k, launch, source, count); };
}

Kernel BindUniform(BindContext& b) {
  return BindFloats(b, "DRAW(i);\nUNROLL for (int j = 0; j < WIDTH; ++j) values[j] = UNIT(j);");
}

Kernel BindNormal(BindContext& b) { return BindFloats(b, "DRAW(i);\nnormals(bits, values);"); }

// Draws again for values two or more deviations out, so each thread has a stretch to itself.
Kernel BindTruncatedNormal(BindContext& b) {
  return BindFloats(b, StrCat("u64 next = (u64)i * WIDTH * ", kBlocksPerValue / 4, R"(;
for (int filled = 0; filled < WIDTH; ++next) {
  T drawn[WIDTH];
  DRAW(next);
  normals(bits, drawn);
  for (int j = 0; j < WIDTH; ++j)
    if (filled < WIDTH && fabs(drawn[j]) < 2) values[filled++] = drawn[j];
})"));
}

Kernel BindIntegers(BindContext& b) {
  const DType dtype = b.output(0).dtype;
  KernelText text(b, dtype);
  text.Define(kPhilox).Word("low").Word("high");
  text.Define(dtype == DType::kInt32
                  ? "#define WORD(j) bits[j]"
                  : "#define WORD(j) ((u64)bits[2 * j + 1] << 32 | bits[2 * j])");
  const Launch launch = Sampling(b, text, R"(DRAW(i);
UNROLL for (int j = 0; j < WIDTH; ++j)
  values[j] = (T)((u64)low + WORD(j) % ((u64)high - (u64)low));)");
  return [=, source = BitSource(b), count = b.output_shape(0).num_elements(),
          last = b.num_inputs() - 1](KernelContext& k) {
    if (count == 0) return;
    const int64_t low = Tensor::Borrow({dtype, {}}, k.input(last - 1)).ToInts()[0];
    const int64_t high = Tensor::Borrow({dtype, {}}, k.input(last)).ToInts()[0];
    if (low >= high) throw InvalidArgument("Need minval < maxval, got ", low, " and ", high);
    Sample(k, launch, source, count, {low, high});
  };
}

// The attribute T, which selects these kernels, is the type of the shape and not of the values.
void AddKernels(KernelRegistry& kernels) {
  const std::pair<const char*, Binder> samplers[] = {
      {"RandomUniform", BindUniform},           {"StatelessRandomUniform", BindUniform},
      {"RandomStandardNormal", BindNormal},     {"StatelessRandomNormal", BindNormal},
      {"TruncatedNormal", BindTruncatedNormal}, {"StatelessTruncatedNormal", BindTruncatedNormal},
      {"RandomUniformInt", BindIntegers},       {"StatelessRandomUniformInt", BindIntegers},
  };
  for (const auto& [op, bind] : samplers)
    kernels.Add(op, {.dtypes = kIndexTypes, .bind = bind, .on_host = {"seed", "minval", "maxval"}});
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
