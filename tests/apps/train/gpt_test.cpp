#include <heed/apps/train/next_token.h>
#include <heed/apps/train/setting_table.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/autograd/autograd.h>
#include <heed/data/toy.h>

#include "apps/train/support.h"

#include <cmath>

namespace heed::train::testing {
namespace {

Outcome run(const ScratchFolder& scratch, const Settings& settings, const std::string& name,
            int64_t stop_after = 1 << 30) {
  std::ofstream(scratch / "text") << data::toy_text("stories").substr(0, 4000);
  RunFolder folder(scratch / name, IfUsed::resume);
  StopAfter observer(stop_after);
  const auto task = make_task("gpt", {.train = (scratch / "text").string()}, settings, folder, observer);
  return train(*task, task->settings(), folder, observer);
}

const Settings kSmall{
    .layers = 1, .heads = 2, .width = 16, .context = 8, .dropout = 0.1, .batch = 5, .steps = 20, .valid_every = 4};

Settings planned(const Settings& given, int64_t tokens, std::optional<double> work = {}) {
  const nn::Config classic = nn::Gpt2Config{.vocabulary = 512, .context = 0};
  const Start start{given, data::Tokenizer::train("ab", {.method = data::TokenizerMethod::characters}),
                    given.is_modern() ? nn::modern(classic) : classic};
  const TokenCounts counts{tokens, tokens / 9 + 2};
  Observer quiet;
  Defaults defaults = gpt_defaults(start, counts, quiet);
  defaults.work = work.value_or(defaults.work);
  return make_plan(start, defaults, {}, quiet).flags;
}

TEST_CASE("each head of a modern GPT starts by looking one token further back") {
  const nn::Config config =
      modern_for_text(nn::modern(nn::Gpt2Config{.vocabulary = 50, .layers = 1, .heads = 4, .width = 64}), {1000, 100});
  const NamedTensors weights = looking_back(config, kDefaultSeed);
  const nn::Model model(config, nn::Builder(1, DType::f32, [&](const std::string& path, const Shape&) {
                          return find_tensor(weights, path);
                        }));
  Tensor shares;  // [texts, heads, queries, keys]
  const UseMode composed(Mode::composed);
  const ForwardHook keep(
      [&](const ForwardStep& step) { return step.op == "softmax" ? shares = step.value : step.value; });
  model.forward(nn::tokens_of(cast(uniform({200, 20}) * 50, DType::i32)));
  CHECK(argmax(mean(select(shares, 2, 19), 0), -1).to_vector<int32_t>() == std::vector<int32_t>{18, 17, 16, 15});
}

TEST_CASE("10 steps, stop, resume and 10 more give the bits of 20 steps") {
  for (const char* optimizer : {"adamw", "adam", "sgd", "muon"}) {
    const ScratchFolder scratch;
    Settings settings = kSmall;
    settings.optimizer = optimizer;
    if (settings.optimizer == "muon") {
      settings.recipe = "modern";
      settings.short_windows = 0.6;
    }
    const Outcome whole = run(scratch, settings, "whole");
    CHECK_FALSE(run(scratch, settings, "broken", 0).finished);
    CHECK(run(scratch, settings, "broken", 10).steps == 10);
    CHECK(run(scratch, settings, "broken").valid_loss == whole.valid_loss);
    for (const auto& entry : fs::directory_iterator(scratch / "whole")) {
      const bool same = read_file(entry.path()) == read_file(scratch / "broken" / entry.path().filename());
      CHECK_MESSAGE(same, entry.path());
    }
  }
}

TEST_CASE("a batch taken in uneven parts trains the same model, dropout and all") {
  const ScratchFolder scratch;
  const UsePrecision f32(Precision::f32);
  Settings whole = kSmall;
  whole.short_windows = 0.5;
  Settings in_parts = whole;
  in_parts.accumulate = 3;
  CHECK(run(scratch, in_parts, "parts").valid_loss ==
        doctest::Approx(run(scratch, whole, "whole").valid_loss).epsilon(1e-5));
}

TEST_CASE("short steps are spread evenly, and read four times the windows at a quarter of the length") {
  const nn::Gpt2 model({.vocabulary = 7, .context = 9, .layers = 1, .heads = 1, .width = 8});
  const NextToken objective(model, {std::vector<int32_t>(100, 1), {.examples = 3, .context = 9}}, 0.75);
  const UseMode composed(Mode::composed);
  for (int64_t step = 0; step < 8; ++step) {
    Shape weights;  // of attention: [windows, heads, time, time]
    const ForwardHook watch([&](const ForwardStep& made) {
      if (made.op == "softmax" && weights.empty()) weights = made.value.shape();
      return made.value;
    });
    objective.loss({step, 0, 3});
    CHECK(weights == (step % 4 == 0 ? Shape{3, 1, 9, 9} : Shape{12, 1, 2, 2}));
    CHECK(objective.size({step, 0, 3}).targets == (step % 4 == 0 ? 27 : 24));
  }
}

TEST_CASE("the loss on a text is the mean over every token, without dropout") {
  const UsePrecision f32(Precision::f32);
  const nn::Gpt2 model({.vocabulary = 7, .context = 300, .layers = 1, .heads = 1, .width = 8, .dropout = 0.5});
  std::vector<int32_t> ids(1000);  // two batches, and the last window is short
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = i < 900 ? 1 : i % 7;
  const double loss = HeldOutText(ids, 300).loss(model);
  CHECK(model.training());

  model.set_training(false);
  double total = 0;
  for (int start = 0; start < 999; start += 300) {
    const std::vector<int32_t> window(ids.begin() + start, ids.begin() + std::min(start + 300, 999));
    const Tensor probabilities = softmax(model(tensor(window)));
    for (int i = 0; i < std::ssize(window); ++i) total -= std::log(probabilities.at({i, ids[start + i + 1]}));
  }
  CHECK(loss == doctest::Approx(total / 999).epsilon(1e-5));
}

TEST_CASE("plans are sound for texts of any size, and adapt to the flags given") {
  for (const int64_t tokens : {2, 3, 40, 1000, 50'000, 1'000'000, 200'000'000}) {
    const Settings alone = planned({}, tokens);
    CHECK_NOTHROW(check_settings(alone));
    CHECK(alone.context < tokens);
    CHECK(alone.warmup < alone.steps);
    for (const int64_t size : {1, 7, 50, 96, 131}) {
      for (const Settings& given : {Settings{.width = size}, Settings{.heads = size}, Settings{.accumulate = size}}) {
        const Settings settings = planned(given, tokens);
        CHECK_NOTHROW(check_settings(settings));
        CHECK_NOTHROW(check_agreement(given, settings, "", ""));
      }
    }
  }
}

TEST_CASE("the modern recipe's plans are sound from a moment to a day, and yield to the flags given") {
  for (const int64_t tokens : {2, 40, 50'000, 200'000'000}) {
    int64_t width = 0;
    for (const double work : {0.0, 1e11, 1e13, 1e16}) {
      const auto modern_plan = [&](Settings given) {
        given.recipe = "modern";
        given.positions = "rotary";
        return planned(given, tokens, work);
      };
      const Settings alone = modern_plan({});
      CHECK_NOTHROW(check_settings(alone));
      CHECK(alone.optimizer == "muon");
      CHECK((alone.context < tokens && alone.context <= 256));
      CHECK(alone.width >= width);
      width = alone.width.value_or(0);

      for (const Settings& given : {Settings{.width = 50}, Settings{.heads = 7}, Settings{.context = 3},
                                    Settings{.batch = 2, .optimizer = "adamw", .lr = 0.5, .steps = 7}}) {
        CHECK_NOTHROW(check_settings(modern_plan(given)));
        CHECK_NOTHROW(check_agreement(given, modern_plan(given), "", ""));
      }
    }
  }
}

TEST_CASE("a small text gets a smaller model and more weight decay than a large one") {
  const Settings small = planned({}, 5000), large = planned({}, 5'000'000);
  CHECK(small.width < large.width);
  CHECK(small.weight_decay > large.weight_decay);
}

}  // namespace
}  // namespace heed::train::testing
