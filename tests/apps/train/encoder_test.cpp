#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/linear/svm.h>
#include <heed/apps/train/linear/token_votes.h>
#include <heed/apps/train/run/checkpoint.h>
#include <heed/autograd/create.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/ops.h>

#include "apps/train/support.h"

namespace heed::train::testing {
namespace {

TEST_CASE("masks are drawn afresh each epoch, and the same again for the same step") {
  const std::string line = "one two three four five six seven eight nine ten ";
  const test::ScratchFolder scratch;
  replace_file(scratch / "line.txt", line + line);
  const std::string file = (scratch / "line.txt").string();
  Observer quiet;
  const auto task = make_task("bert", {file, file}, {.layers = 1, .heads = 1, .width = 8, .dropout = 0, .batch = 1},
                              RunFolder(scratch / "run"), quiet);
  const Objective& objective = task->objective();
  const auto loss_at = [&](int64_t step) { return objective.loss({step, 0, 1}).item(); };
  CHECK(objective.size({0, 0, 1}).targets == 3);
  CHECK(loss_at(0) != loss_at(1));
  CHECK(loss_at(1) == loss_at(1));
}

TEST_CASE("the SVM of two points is the one that its formula gives, and a row that costs nothing is only scored") {
  // 2 c (1 - w)^2 + w^2 / 2 is least at w = 4 c / (4 c + 1). The third point lies beyond the margin.
  const Tensor x = tensor({1, -1, 3, 2}, {4, 1}), targets = tensor({1, -1, 1, -1}, {4, 1});
  const auto gram = [&](const Tensor& v) { return x * sum(x * v); };
  const SvmFit fit = fit_svms(gram, targets, tensor({1, 1, 1, 0}, {4, 1}));
  for (int64_t row = 0; row < 4; ++row)
    CHECK(fit.scores.at({row, 0}) == doctest::Approx(0.8 * x.at({row, 0})).epsilon(1e-3));
}

TEST_CASE("a word of only one text gives that text no vote, and one of a held-out text gives none to training") {
  const auto tokenizer = data::Tokenizer::train(
      "abc", {.method = data::TokenizerMethod::characters, .family = data::TokenizerFamily::bert});
  const std::vector<int32_t> ids = tokenizer.encode("abc");
  const int32_t a = ids.at(0), b = ids.at(1), c = ids.at(2);
  // The votes that a text with the token c is shown, where the last example has it and the label `last`.
  const auto shown_to = [&](int64_t example, int32_t last) {
    const std::vector<data::Example> examples{{{a}, {0}}, {{b}, {1}}, {{a, b}, {0, kNoTarget}}, {{c}, {last}}};
    const LabelledExamples stored(tokenizer.size(), 2, [&](const auto& add) { std::ranges::for_each(examples, add); });
    const TokenVotes votes(tokenizer, stored,
                           {.vocabulary = tokenizer.size(), .classes = 2, .channels = 2, .held_out = 1});
    CHECK(votes.table().at({c, last}) > 0);
    const Tensor shown =
        lookup(votes.table(), tensor(ids)) - votes.own_part({example}, data::pack(std::vector<data::Example>{{ids}}));
    return (shown / sqrt(sum_of_squares(shown))).to_vector();
  };
  for (const int64_t example : {0, 3}) {
    const std::vector<float> first = shown_to(example, 0), second = shown_to(example, 1);
    for (size_t i = 0; i < first.size(); ++i) CHECK(first[i] == doctest::Approx(second[i]).epsilon(1e-4));
  }
}

TEST_CASE("a gain that is too small to keep leaves step 0 as the model that is saved") {
  Checkpoint state;
  REQUIRE(judge(state, {.loss = 0.5, .score = 0.8, .least_gain = 0.1}));
  state.best_weights = {{"weight", zeros({1})}};
  state.step = 10;
  CHECK_FALSE(judge(state, {.loss = 0.45, .score = 0.85, .least_gain = 0.1}));
  CHECK(model_is_the_best(state));
}

TEST_CASE("a correlation that climbs from below 0 is improving, and its checkpoint opens") {
  Checkpoint state{.settings = {.patience = 2}};
  REQUIRE(judge(state, {.loss = 1, .score = -0.5}));
  state.best_weights = {{"weight", zeros({1})}};
  CHECK_FALSE(model_is_the_best(state));
  for (const double score : {-0.3, -0.1}) {
    ++state.step;
    CHECK(judge(state, {.loss = 1, .score = score}));
  }
  CHECK_FALSE(state.finished);
  CHECK(unpack_checkpoint(pack_checkpoint(state), "resume").highest_score == -0.1);
}

TEST_CASE("tags are entities if they have prefixes, or are a few types beside O") {
  CHECK(tags_are_entities({"B-PER", "I-PER", "O"}));
  CHECK(tags_are_entities({"LOC", "O", "PER"}));
  CHECK_FALSE(tags_are_entities({"NOUN", "VERB"}));
  CHECK_FALSE(tags_are_entities({"O", "a", "à", "á", "ả", "ã", "ạ", "e", "è", "é", "ẻ", "ẽ", "ẹ", "U-23"}));
}

}  // namespace
}  // namespace heed::train::testing
