// The exercises. Each has a file in assets/exercises/, and its words in assets/texts/exercises.*.txt.
#pragma once

#include <heed/apps/explain/exercises/exercise.h>
#include <heed/apps/explain/texts.h>

namespace heed::exercises {

struct Exercise {
  struct Mistake {
    std::string_view name;
    Function function;
  };

  std::string_view name, function;
  std::vector<std::string_view> inputs, outputs;  // their names
  // The first is small enough to print, and square, so that a mistake gives numbers by which it is known.
  std::vector<Tensors> cases;
  Function right;
  std::vector<Mistake> mistakes;

  std::string file() const { return std::string(name) + ".cpp"; }
  std::string blank(explain::Language language) const;
  std::vector<const Exercise*> needs() const;  // the exercises whose files its check compiles, and last itself
  std::string main_program() const;
};

const std::vector<Exercise>& catalog();
// Its names, for the command's help, which should not have to compute the cases.
inline constexpr std::array kNames{"product",   "softmax",     "matmul",     "softmax-gradient",
                                   "attention", "causal-mask", "layer-norm", "gpt"};

// Trains a small GPT whose layers, attention, mask, norms, softmax and two gradient rules are the learner's.
bool train_gpt(const std::vector<Solution>& solutions, const Layer& layer, const explain::Texts& texts);

}  // namespace heed::exercises
