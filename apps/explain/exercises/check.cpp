#include <heed/apps/explain/debugger/screen.h>
#include <heed/apps/explain/exercises/catalog.h>
#include <heed/autograd/autograd.h>

namespace heed {
namespace exercises {
namespace {

struct GapReached {};

// A mask may have any number far enough below 0 in place of -infinity.
bool are_close(double a, double b) {
  constexpr double kHidden = -1e4;
  return std::abs(a - b) <= 1e-3 * (1 + std::min(std::abs(a), std::abs(b))) || a == b ||
         (a <= kHidden && b <= kHidden) || (std::isnan(a) && std::isnan(b));
}

bool are_alike(const Tensor& a, const Tensor& b) {
  return a && b && a.shape() == b.shape() &&
         std::ranges::equal(a.to_vector<double>(), b.to_vector<double>(), are_close);
}

bool gives(const Function& function, const Tensors& inputs, const Tensors& results) try {
  return std::ranges::equal(function(inputs), results, are_alike);
} catch (const Error&) {
  return false;  // a mistake that these shapes do not allow
}

// The rows of its last two axes, under a title.
explain::debugger::Lines table_of(const explain::debugger::Screen& screen, const std::string& title, const Tensor& x) {
  if (!x || x.rank() > 2) return {title + (x ? ' ' + to_string(x.shape()) : "")};
  const Tensor matrix = reshape(x, {x.rank() == 2 ? x.shape(0) : 1, -1});
  std::vector<explain::debugger::Lines> rows(matrix.shape(0));
  for (int64_t row = 0; row < matrix.shape(0); ++row)
    rows[row] =
        transformed(select(matrix, 0, row).to_vector<double>(), [&](double number) { return screen.number(number); });
  explain::debugger::Lines lines = explain::debugger::aligned(rows, 0);
  lines.insert(lines.begin(), title);
  return lines;
}

// Empty if there is none.
std::string fault_in(const Exercise& exercise, const Function& yours, const Tensors& inputs,
                     const explain::debugger::Screen& screen) {
  std::vector<explain::debugger::Lines> given, compared;
  for (size_t i = 0; i < inputs.size(); ++i)
    given.push_back(table_of(screen, std::string(exercise.inputs[i]), inputs[i]));
  const std::string setting = screen.say("given", {{"file", exercise.file()}}) + screen.flow(given);
  const std::string hint = screen.say(fmt::format("{}.hint", exercise.name));
  Tensors results;
  try {
    results = yours(inputs);
  } catch (const GapReached&) {
    return screen.say("gap", {{"file", exercise.file()}});
  } catch (const Error& error) {
    return setting + '\n' + screen.say("threw", {{"error", error.what()}}) + hint;
  }
  const Tensors right = exercise.right(inputs);
  for (size_t i = 0; i < right.size(); ++i) {
    if (are_alike(results.at(i), right[i])) continue;
    const explain::Texts::Blanks name{{"name", std::string(exercise.outputs[i])}};
    compared.push_back(table_of(screen, screen.texts("yours", name), results[i]));
    compared.push_back(table_of(screen, screen.texts("right", name), right[i]));
  }
  if (compared.empty()) return "";
  const auto known = std::ranges::find_if(
      exercise.mistakes, [&](const Exercise::Mistake& mistake) { return gives(mistake.function, inputs, results); });
  if (known == exercise.mistakes.end()) return setting + screen.flow(compared) + '\n' + hint;
  return setting + screen.flow(compared) + '\n' +
         screen.say("likely", {{"mistake", screen.texts(fmt::format("{}.{}", exercise.name, known->name))}});
}

}  // namespace

int check(const char* language, const std::vector<Solution>& solutions, const Layer& layer) try {
  explain::use_language(language == std::string_view("vi") ? explain::Language::vi : explain::Language::en);
  const explain::debugger::Screen screen{explain::Texts("exercises", explain::language_in_use())};
  const UsePrecision exact(Precision::f32);
  for (const Solution& solution : solutions) {
    const Exercise& exercise = *std::ranges::find(catalog(), solution.exercise, &Exercise::name);
    for (const Tensors& inputs : exercise.cases) {
      const std::string fault = fault_in(exercise, solution.function, inputs, screen);
      if (fault.empty()) continue;
      fmt::print("{}", fault);
      return 1;
    }
  }
  return !layer || train_gpt(solutions, layer, screen.texts) ? 0 : 1;
} catch (const Error& error) {
  fmt::print("{}\n", error.what());
  return 1;
}

}  // namespace exercises

Tensor gap() { throw exercises::GapReached(); }

}  // namespace heed
