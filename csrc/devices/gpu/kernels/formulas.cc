// Each treats NaN, infinities and overflow as the CPU's loop does.
#include "devices/gpu/kernels/formulas.h"

#include "devices/elementwise_aliases.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

constexpr DTypeSet kFloats = kGpuFloatTypes;
constexpr DTypeSet kInts = kIndexTypes;
constexpr DTypeSet kNumbers = kGpuNumberTypes;
constexpr DTypeSet kBools = {DType::kBool};

constexpr Formula kFormulas[] = {
    {"Add", kFloats, "a + b"},
    {"Sub", kFloats, "a - b"},
    {"Mul", kFloats, "a * b"},
    {"Div", kFloats, "a / b"},
    {"DivNoNan", kFloats, "b == 0 ? 0 : a / b"},
    {"MulNoNan", kFloats, "b == 0 ? 0 : a * b"},
    {"Xdivy", kFloats, "a == 0 ? 0 : a / b"},
    {"FloorDiv", kFloats, "floor(a / b)"},
    {"Mod", kFloats, "fmod(a, b)"},
    {"FloorMod", kFloats,
     "fmod(a, b) != 0 && (fmod(a, b) < 0) != (b < 0) ? fmod(a, b) + b : fmod(a, b)"},
    {"Pow", kFloats, "b == 2 ? a * a : b == 3 ? a * a * a : pow(a, b)"},
    {"SquaredDifference", kFloats, "(a - b) * (a - b)"},
    {"Neg", kFloats, "-a"},
    {"Abs", kFloats, "fabs(a)"},
    {"Square", kFloats, "a * a"},
    {"Reciprocal", kFloats, "1 / a"},
    {"Floor", kFloats, "floor(a)"},
    {"Ceil", kFloats, "ceil(a)"},
    {"Round", kFloats, "rint(a)"},
    {"Sqrt", kFloats, "sqrt(a)"},
    {"Rsqrt", kFloats, "1 / sqrt(a)"},
    {"Exp", kFloats, "exp(a)"},
    {"Expm1", kFloats, "expm1(a)"},
    {"Log", kFloats, "log(a)"},
    {"Log1p", kFloats, "log1p(a)"},
    {"Sin", kFloats, "sin(a)"},
    {"Cos", kFloats, "cos(a)"},
    {"Tan", kFloats, "tan(a)"},
    {"Asin", kFloats, "asin(a)"},
    {"Acos", kFloats, "acos(a)"},
    {"Atan", kFloats, "atan(a)"},
    {"Atan2", kFloats, "atan2(a, b)"},
    {"Sinh", kFloats, "sinh(a)"},
    {"Cosh", kFloats, "cosh(a)"},
    {"Asinh", kFloats, "asinh(a)"},
    {"Acosh", kFloats, "acosh(a)"},
    {"Atanh", kFloats, "atanh(a)"},
    {"Erf", kFloats, "erf(a)"},
    {"Erfc", kFloats, "erfc(a)"},
    {"Lgamma", kFloats, "lgamma(a)"},
    {"ReciprocalGrad", kFloats, "b == 0 ? 0 : -b * (a * a)"},
    {"SqrtGrad", kFloats, "b == 0 ? 0 : b / 2 / a"},
    {"RsqrtGrad", kFloats, "b == 0 ? 0 : b * a / -2 * (a * a)"},
    {"IsNan", kFloats, "a != a"},
    {"IsInf", kFloats, "fabs(a) == INF"},
    {"IsFinite", kFloats, "fabs(a) < INF"},

    {"Tanh", kFloats, "tanh(a)"},
    {"TanhGrad", kFloats, "b * (1 - a * a)"},
    {"Sigmoid", kFloats, "1 / (1 + exp(-a))"},
    {"SigmoidGrad", kFloats, "b * a * (1 - a)"},
    {"Relu", kNumbers, "a < 0 ? 0 : a"},
    {"ReluGrad", kNumbers, "a * (b > 0 ? 1 : 0)"},
    {"Relu6", kNumbers, "a < 0 ? 0 : a > 6 ? 6 : a"},
    {"Relu6Grad", kNumbers, "a * (b > 0 && b < 6 ? 1 : 0)"},
    {"LeakyRelu", kFloats, "a > 0 ? a : a * b"},
    {"LeakyReluGrad", kFloats, "b > 0 ? a : a * c"},
    {"Elu", kFloats, "a < 0 ? exp(a) - 1 : a"},
    {"EluGrad", kFloats, "b < 0 ? a * (b + 1) : a"},
    {"Selu", kFloats, "a < 0 ? (T)1.7580993408473768 * (exp(a) - 1) : (T)1.0507009873554805 * a"},
    {"SeluGrad", kFloats, "a * (b < 0 ? b + (T)1.7580993408473768 : (T)1.0507009873554805)"},
    {"Softplus", kFloats, "(a < 0 ? 0 : a) + log1p(exp(-fabs(a)))"},
    {"SoftplusGrad", kFloats, "a / (1 + exp(-b))"},
    {"Softsign", kFloats, "a / (1 + fabs(a))"},
    {"SoftsignGrad", kFloats, "a / ((1 + fabs(b)) * (1 + fabs(b)))"},

    // Integers wrap around, which C promises only of unsigned ones.
    {"Add", kInts, "(U)a + (U)b"},
    {"Sub", kInts, "(U)a - (U)b"},
    {"Mul", kInts, "(U)a * (U)b"},
    {"Neg", kInts, "0 - (U)a"},
    {"Abs", kInts, "a < 0 ? 0 - (U)a : (U)a"},
    {"Square", kInts, "(U)a * (U)a"},
    {"SquaredDifference", kInts, "((U)a - (U)b) * ((U)a - (U)b)"},
    {"Div", kInts, "b == -1 ? 0 - (U)a : (U)(a / b)", /*divides=*/true},
    {"Mod", kInts, "b == -1 ? 0 : a % b", /*divides=*/true},
    {"FloorDiv", kInts, "b == -1 ? 0 - (U)a : (U)(a / b - (a % b != 0 && (a < 0) != (b < 0)))",
     /*divides=*/true},
    {"FloorMod", kInts, "b == -1 ? 0 : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0)",
     /*divides=*/true},
    {"BitwiseAnd", kInts, "a & b"},
    {"BitwiseOr", kInts, "a | b"},
    {"BitwiseXor", kInts, "a ^ b"},
    {"Invert", kInts, "~a"},

    {"Maximum", kNumbers, "a < b ? b : a"},
    {"Minimum", kNumbers, "b < a ? b : a"},
    {"Sign", kNumbers, "(T)(a > 0) - (T)(a < 0)"},
    {"Equal", kGpuTypes, "a == b"},
    {"NotEqual", kGpuTypes, "a != b"},
    {"Less", kNumbers, "a < b"},
    {"LessEqual", kNumbers, "a <= b"},
    {"Greater", kNumbers, "a > b"},
    {"GreaterEqual", kNumbers, "a >= b"},
    {"Select", kGpuTypes, "a ? b : c"},
    {"LogicalAnd", kBools, "a && b"},
    {"LogicalOr", kBools, "a || b"},
    {"LogicalNot", kBools, "!a"},
};

}  // namespace

std::span<const Formula> Formulas() { return kFormulas; }

const Formula& FindFormula(std::string_view op, DType dtype) {
  for (const Formula& formula : kFormulas) {
    if (formula.op == CanonicalElementwiseOp(op) && formula.dtypes.contains(dtype)) return formula;
  }
  throw Unimplemented(op, " of ", dtype, " is not supported on a GPU");
}

}  // namespace headrace::gpu
