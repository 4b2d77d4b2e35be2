// Every check that the table of operation cases drives. HEED_CASE=text runs only the cases with that in their name.
#include <heed/autograd/autograd.h>

#include "outcome.h"
#include "support/check.h"

#include <cmath>
#include <cstdlib>
#include <set>

using namespace heed;
using namespace heed::gradcheck;

namespace {

Cases chosen(Cases cases) {
  const char* text = std::getenv("HEED_CASE");
  if (text != nullptr) std::erase_if(cases, [&](const Case& c) { return c.name.find(text) == std::string::npos; });
  return cases;
}

Cases all_cases() {
  Cases cases = small_cases();
  for (const Case& large : large_cases()) cases.push_back(large);
  return chosen(cases);
}

// Runs `check` on each case. An exception fails its case alone, by name.
void for_each(const Cases& cases, const std::function<void(const Case&)>& check) {
  for (const Case& c : cases) {
    INFO("case: ", c.name);
    CHECK_NOTHROW(check(c));
  }
}

void check_within(double tolerance, const Outcome& ours, const Outcome& theirs) {
  const Difference worst = difference(ours, theirs);
  INFO("in ", worst.where);
  CHECK(worst.error <= tolerance);
}

// The allocator hands out used memory, where an earlier run has left the right answers. Filling it with NaN shows up a
// kernel that skips an element, or adds to one that it should overwrite.
void spoil_free_memory(const Outcome& like) {
  std::vector<Tensor> blocks;
  for (int copy = 0; copy < 3; ++copy) {
    blocks.push_back(full(like.output.shape(), NAN));
    for (const NamedTensor& gradient : like.gradients) blocks.push_back(full(gradient.tensor.shape(), NAN));
  }
}

Outcome run_on(const std::string& kernels, Precision precision, const Case& c) {
  const UseKernels use_kernels(kernels);
  const UsePrecision use_precision(precision);
  return run_case(c, DType::f32);
}

bool starts_with_any(const std::string& name, const std::vector<std::string>& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const std::string& p) { return name.starts_with(p); });
}

// An operation is written as {"name", "formula", ...}, over one line or several.
std::set<std::string> operations_in_the_sources() {
  std::set<std::string> names;
  std::vector<std::filesystem::path> files(
      std::filesystem::recursive_directory_iterator(HEED_TESTS_DIR "/../autograd/ops"), {});
  files.emplace_back(HEED_TESTS_DIR "/../autograd/fused.h");
  for (const std::filesystem::path& file : files) {
    if (!file.has_extension()) continue;
    std::string text = read_file(file);
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    for (size_t brace = text.find("{\""); brace != std::string::npos; brace = text.find("{\"", brace + 1)) {
      const size_t begin = brace + 2;
      const size_t end = text.find('"', begin);
      if (text[end + 1] == ',') names.insert(text.substr(begin, end - begin));  // an optimizer's update has no formula
    }
  }
  return names;
}

}  // namespace

TEST_CASE("every gradient equals finite differences, fused and composed") {
  for (const Mode mode : {Mode::fused, Mode::composed}) {
    INFO(test::name_of(mode));
    const UseMode use_mode(mode);
    for_each(chosen(small_cases()), [](const Case& c) {
      const std::vector<GradientCheck> checks = check_case(c, {.tolerance = 1e-6});
      CHECK(!checks.empty());
      for (const GradientCheck& check : checks) {
        INFO(check.name, to_string(check.index), " is ", check.analytic, " but should be ", check.numeric);
        CHECK(check.passed);
      }
    });
  }
}

TEST_CASE("fused equals composed") {
  const UseMode use_mode(Mode::fused);
  for_each(chosen(layer_cases()), [](const Case& c) { check_within(1e-11, run_case(c, DType::f64), run_oracle(c)); });
}

TEST_CASE("each kernel set in f32 equals the composed reference in f64") {
  for_each(all_cases(), [](const Case& c) {
    const Outcome expected = run_oracle(c);
    for (const std::string& kernels : available_kernels()) {
      INFO("kernels: ", kernels);
      spoil_free_memory(expected);
      check_within(2e-5, run_on(kernels, Precision::f32, c), expected);
    }
  });
}

TEST_CASE("each kernel set in bf16 equals the reference in bf16") {
  for_each(all_cases(), [](const Case& c) {
    // A lone product rounds the same operands in every kernel set. Where a product reads a computed number, a last
    // bit of f32 can tip it to the next bf16, which is 1/256 away.
    const bool lone = c.name.starts_with("matmul") || c.name.find("activation none") != std::string::npos;
    const bool products = starts_with_any(c.name, {"Linear", "Embedding", "ProjectedLoss", "attention",
                                                   "MultiHeadAttention", "FeedForward", "TransformerLayer"});
    const bool deep = starts_with_any(c.name, {"GPT-2", "BERT", "T5", "BART"});  // one tipped number tips others
    const Outcome expected = run_on("reference", Precision::bf16, c);
    for (const std::string& kernels : available_kernels()) {
      if (kernels == "reference") continue;
      INFO("kernels: ", kernels);
      spoil_free_memory(expected);
      check_within(deep ? 2e-2 : products && !lone ? 2e-3 : 2e-5, run_on(kernels, Precision::bf16, c), expected);
    }
  });
}

TEST_CASE("bf16 rounds the operands of products, by no more than its 8 bits") {
  Cases cases = chosen(layer_cases());
  for (const Case& large : chosen(large_cases())) cases.push_back(large);
  const std::vector<std::string> names = {"matmul: batches",  "Linear: [3, 5]",   "Linear: [1, 263]",
                                          "Linear: [31, 67]", "ProjectedLoss: 5", "GPT-2: two layers"};
  std::erase_if(cases, [&](const Case& c) { return !starts_with_any(c.name, names); });
  for_each(cases, [](const Case& c) {
    const Outcome exact = run_oracle(c);
    for (const std::string& kernels : available_kernels()) {
      INFO("kernels: ", kernels);
      const double error = difference(run_on(kernels, Precision::bf16, c), exact).error;
      CHECK(error > 2e-4);
      CHECK(error < 3e-2);
    }
  });
}

TEST_CASE("each kernel set in i16 is as near to f64 as the reference in i16") {
  for_each(all_cases(), [](const Case& c) {
    // The last bit of a block's scale tips some of its integers, so two sets differ about as much as each errs.
    const Outcome exact = run_oracle(c);
    const double expected = difference(run_on("reference", Precision::i16, c), exact).error;
    CHECK(expected < 2e-2);  // most of that is an activation's slope, which is kept in bf16
    if (starts_with_any(c.name, {"matmul: [19", "Linear: [389", "ProjectedLoss: 409"})) {
      CHECK(expected > 2e-5);
      CHECK(expected < 4e-4);
    }
    for (const std::string& kernels : available_kernels()) {
      if (kernels == "reference") continue;
      INFO("kernels: ", kernels);
      spoil_free_memory(exact);
      check_within(1.5 * expected + 2e-5, run_on(kernels, Precision::i16, c), exact);
    }
  });
}

TEST_CASE("each kernel set with weights in 8 bits equals the reference, and errs by about 1%") {
  Cases cases = all_cases();
  std::erase_if(cases,
                [](const Case& c) { return !starts_with_any(c.name, {"Linear", "Embedding", "ProjectedLoss"}); });
  for_each(cases, [](const Case& c) {
    const Tensor exact = run_oracle(c).output;
    const auto run_quantized = [&](const std::string& kernels) {
      const UseKernels use_kernels(kernels);
      const UsePrecision int8(Precision::int8);
      return Outcome{run_with_quantized_weights(c), {}};
    };
    const Outcome expected = run_quantized("reference");
    const double error = difference(expected, {exact, {}}).error;
    CHECK(error < 3e-2);
    if (c.name.starts_with("Linear: [389")) CHECK(error > 3e-3);
    for (const std::string& kernels : available_kernels()) {
      INFO("kernels: ", kernels);
      // At a depth of 1, every weight is rounded from exactly 63.5.
      check_within(c.name.find(", 1] to") != std::string::npos ? 1e-2 : 1e-3, run_quantized(kernels), expected);
    }
  });
}

TEST_CASE("the bits do not depend on the number of threads") {
  const int threads_before = threads();
  const Cases cases = chosen(large_cases());
  for (const std::string& kernels : available_kernels()) {
    if (kernels == "reference" && available_kernels().size() > 1) continue;  // it is slow, and serves as the oracle
    for (const Precision precision : {Precision::f32, Precision::bf16, Precision::i16}) {
      std::vector<Outcome> on_one_thread;
      set_threads(1);
      for (const Case& c : cases) on_one_thread.push_back(run_on(kernels, precision, c));
      const bool usual = kernels == available_kernels().front() && precision == Precision::f32;
      for (const int count : usual ? std::vector{2, 3, 7} : std::vector{3}) {
        INFO("kernels: ", kernels, ", threads: ", count, ", ", std::string(name_of(precision)));
        set_threads(count);
        for_each(cases, [&](const Case& c) {
          const Outcome& expected = on_one_thread[&c - cases.data()];
          spoil_free_memory(expected);
          check_within(0, run_on(kernels, precision, c), expected);
        });
      }
    }
  }
  set_threads(threads_before);
}

TEST_CASE("the table reaches every operation") {
  std::set<std::string> reached;
  const ForwardHook hook([&](const ForwardStep& step) {
    reached.emplace(step.op);
    return step.value;
  });
  for (const Case& c : small_cases()) run_case(c, DType::f32);

  const std::set<std::string> written = operations_in_the_sources();
  for (const std::string& name : written) CHECK_MESSAGE(reached.contains(name), "no case reaches ", name);
  // This direction shows that the search of the sources misses nothing.
  for (const std::string& name : reached) CHECK_MESSAGE(written.contains(name), "not found in the sources: ", name);
}

TEST_CASE("a gradient that is broken on purpose fails, in the table and between runs") {
  const auto cube = [](double factor) {
    return Case{"cube", [=](CaseInputs& in) {
                  const Tensor x = in("x", {3, 4});
                  return record({"cube"}, pow(x.detach(), 3),
                                {{x, [=](const Tensor& dy) { return dy * factor * square(x.detach()); }}});
                }};
  };
  CHECK(check_case(cube(3)).at(0).passed);
  CHECK_FALSE(check_case(cube(3.001)).at(0).passed);

  const Difference worst = difference(run_case(cube(3.001), DType::f32), run_oracle(cube(3)));
  CHECK(worst.error > 1e-4);
  CHECK(worst.where == "the gradient of x");
  CHECK(std::isinf(difference(run_case(cube(NAN), DType::f32), run_oracle(cube(3))).error));
}
