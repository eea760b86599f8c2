// Each optimizer's update rule, as one pass over its variables.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// Calls rule(gradient, variable, slots...) on packets, and stores what it leaves in them.
template <int... kIndex, typename T, typename Rule>
[[gnu::always_inline]] inline void Sweep(const OptimizerStep<T>& step, int64_t begin, int64_t end,
                                         const Rule& rule) {
  T* const variables[] = {step.variables[kIndex]...};
  const T* const gradient = step.gradient;
  const auto update = [&](int64_t at, int64_t count) __attribute__((always_inline)) {
    Packet<T> values[] = {LoadPartial(variables[kIndex] + at, count)...};
    rule(LoadPartial(gradient + at, count), values[kIndex]...);
    (StorePartial(variables[kIndex] + at, values[kIndex], count), ...);
  };
  // Other cores have read the variable, and it takes long to make them give up their copies.
  constexpr int64_t kAhead = 2048 / sizeof(T);
  for (; begin + kLanes<T> <= end; begin += kLanes<T>) {
    __builtin_prefetch(variables[0] + std::min(begin + kAhead, end - 1), /*rw=*/1);
    update(begin, kLanes<T>);
  }
  if (begin < end) update(begin, end - begin);
}

// Moves `x` towards zero by `distance`, but not past it: the proximal step of an L1 penalty.
template <typename P>
[[gnu::always_inline]] inline P Shrunk(P x, P distance) {
  return x - Min(Max(x, -distance), distance);
}

// Follow-the-regularized-leader (McMahan et al., 2013).
template <typename T>
void FollowLeader(const OptimizerStep<T>& step, int64_t begin, int64_t end) {
  using P = Packet<T>;
  const bool shrinks = step.optimizer == Optimizer::kShrinkingFtrl;
  const T rate = step.scalars[0];
  const T l1 = step.scalars[1];
  const T l2 = step.scalars[2];
  const T shrinkage = shrinks ? step.scalars[3] : 0;
  const T exponent = -step.scalars[shrinks ? 4 : 3];
  const auto power = [exponent](P x) {
    if (exponent == T{0.5}) return Sqrt(x);
    return exponent == 0 ? Constant<P>(1) : Exp(Log(x) * exponent);
  };
  Sweep<0, 1, 2>(step, begin, end, [&](P g, P& var, P& accum, P& linear) {
    const P before = power(accum);
    accum += g * g;
    const P after = power(accum);
    linear += g + var * (2 * shrinkage) - (after - before) / rate * var;
    var = Abs(linear) <= l1 ? P{} : -Shrunk(linear, Splat(l1)) / (after / rate + 2 * l2);
  });
}

// The rules whose scalars begin with a rate, an L1 strength and an L2 strength.
template <typename T>
void OptimizeWithPenalties(const OptimizerStep<T>& step, int64_t begin, int64_t end) {
  using P = Packet<T>;
  const T rate = step.scalars[0];
  const T l1 = std::max<T>(step.scalars[1], 0);
  const T l2 = step.scalars[2];
  const auto descend = [&](P g, P var, P own_rate) {
    return Shrunk(var - g * own_rate, own_rate * l1) / (1 + own_rate * l2);
  };
  if (step.optimizer == Optimizer::kProximalGradientDescent) {
    return Sweep<0>(step, begin, end, [&](P g, P& var) { var = descend(g, var, Splat(rate)); });
  }
  if (step.optimizer == Optimizer::kProximalAdagrad) {
    return Sweep<0, 1>(step, begin, end, [&](P g, P& var, P& accum) {
      accum += g * g;
      var = descend(g, var, rate / Sqrt(accum));
    });
  }
  const T steps = step.scalars[3];
  Sweep<0, 1, 2>(step, begin, end, [&](P g, P& var, P& sum, P& squares) {
    sum += g;
    squares += g * g;
    var = -Shrunk(sum, Splat(l1 * steps)) * rate / (l2 * steps * rate + Sqrt(squares));
  });
}

template <typename T>
[[gnu::flatten]] void Optimize(const OptimizerStep<T>& step, int64_t begin, int64_t end) {
  using P = Packet<T>;
  const auto& scalars = step.scalars;
  switch (step.optimizer) {
    case Optimizer::kGradientDescent: {
      const T rate = scalars[0];
      return Sweep<0>(step, begin, end, [&](P g, P& var) { var -= g * rate; });
    }
    case Optimizer::kMomentum: {
      const T rate = scalars[0];
      const T momentum = scalars[1];
      const bool nesterov = step.option;
      return Sweep<0, 1>(step, begin, end, [&](P g, P& var, P& accum) {
        accum = accum * momentum + g;
        var -= nesterov ? g * rate + accum * momentum * rate : accum * rate;
      });
    }
    case Optimizer::kAdagrad: {
      const T rate = scalars[0];
      const T epsilon = scalars[1];
      const bool update_slots = step.option;
      return Sweep<0, 1>(step, begin, end, [&](P g, P& var, P& accum) {
        if (update_slots) accum += g * g;
        var -= g * rate / (Sqrt(accum) + epsilon);
      });
    }
    case Optimizer::kRmsProp:
    case Optimizer::kCenteredRmsProp: {
      const T rate = scalars[0];
      const T blend = 1 - scalars[1];
      const T momentum = scalars[2];
      const T epsilon = scalars[3];
      const auto rule = [&](P g, P mean, P& var, P& square, P& velocity) {
        square += (g * g - square) * blend;
        velocity = velocity * momentum + g * rate / Sqrt(square - mean * mean + epsilon);
        var -= velocity;
      };
      if (step.optimizer == Optimizer::kRmsProp) {
        return Sweep<0, 1, 2>(step, begin, end, [&](P g, P& var, P& square, P& velocity) {
          rule(g, P{}, var, square, velocity);
        });
      }
      return Sweep<0, 1, 2, 3>(step, begin, end, [&](P g, P& var, P& mean, P& square, P& velocity) {
        mean += (g - mean) * blend;
        rule(g, mean, var, square, velocity);
      });
    }
    case Optimizer::kAdam: {
      const auto [beta1_power, beta2_power, base_rate, beta1, beta2, epsilon] = scalars;
      const T rate = base_rate * std::sqrt(1 - beta2_power) / (1 - beta1_power);
      const bool nesterov = step.option;
      return Sweep<0, 1, 2>(step, begin, end, [&](P g, P& var, P& m, P& v) {
        m += (g - m) * (1 - beta1);
        v += (g * g - v) * (1 - beta2);
        const P direction = nesterov ? g * (1 - beta1) + m * beta1 : m;
        var -= direction * rate / (Sqrt(v) + epsilon);
      });
    }
    case Optimizer::kAdadelta: {
      const T rate = scalars[0];
      const T blend = 1 - scalars[1];
      const T epsilon = scalars[2];
      return Sweep<0, 1, 2>(step, begin, end, [&](P g, P& var, P& square, P& step_square) {
        square += (g * g - square) * blend;
        const P change = Sqrt(step_square + epsilon) / Sqrt(square + epsilon) * g;
        step_square += (change * change - step_square) * blend;
        var -= change * rate;
      });
    }
    case Optimizer::kProximalGradientDescent:
    case Optimizer::kProximalAdagrad:
    case Optimizer::kDualAveraging: return OptimizeWithPenalties(step, begin, end);
    case Optimizer::kFtrl:
    case Optimizer::kShrinkingFtrl: return FollowLeader(step, begin, end);
  }
}

}  // namespace headrace::simd
