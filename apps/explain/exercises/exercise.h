// What an exercise's file includes. `heed exercise` adds a main() that hands its function to check().
#pragma once

#include <heed/autograd/create.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>

#include <array>
#include <cmath>
#include <functional>
#include <iostream>  // so that `std::cout << x` shows a tensor

namespace heed {

Tensor gap();  // stands where the learner's code is to go, and fails

namespace exercises {

using Tensors = std::vector<Tensor>;
using Function = std::function<Tensors(const Tensors&)>;

struct LayerParts {
  std::function<Tensor(const Tensor&)> first_norm, attention, second_norm, feed_forward;
};
using Layer = std::function<Tensor(const Tensor&, const LayerParts&)>;

inline Tensors listed(const Tensor& result) { return {result}; }
inline Tensors listed(const std::array<Tensor, 2>& results) { return {results.begin(), results.end()}; }

// A function of some tensors, as one of a list.
template <typename Result, std::same_as<Tensor>... Arguments>
Function on_list(Result (*function)(const Arguments&...)) {
  return [function](const Tensors& given) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return listed(function(given.at(kIndex)...));
    }(std::index_sequence_for<Arguments...>());
  };
}
Function on_list(const Layer& layer);  // with simple parts

struct Solution {
  std::string_view exercise;
  Function function;
};

// Says of the first solution that is wrong what the likely mistake is, in the language of main()'s argument, and gives
// main()'s status. With a layer, the solutions are the parts of a GPT, which is then trained.
int check(const char* language, const std::vector<Solution>& solutions, const Layer& layer = {});

}  // namespace exercises
}  // namespace heed
