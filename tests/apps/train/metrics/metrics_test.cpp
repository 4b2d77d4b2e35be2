#include <heed/apps/train/metrics/calibration.h>
#include <heed/apps/train/metrics/correlation.h>
#include <heed/apps/train/metrics/entities.h>
#include <heed/apps/train/metrics/rouge.h>
#include <heed/autograd/error.h>

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>

using namespace heed::metrics;

namespace {

nlohmann::json expected(const char* metric) {
  nlohmann::json cases =
      nlohmann::json::parse(std::ifstream(HEED_TESTS_DIR "/apps/train/metrics/expected.json"))[metric];
  REQUIRE(!cases.empty());
  return cases;
}

doctest::Approx near(double value) { return doctest::Approx(value).epsilon(1e-10); }

}  // namespace

TEST_CASE("BLEU and chrF equal sacreBLEU's") {
  for (const nlohmann::json& example : expected("translation")) {
    CAPTURE(example.dump());
    CHECK(bleu(example["gold"], example["predicted"]) == near(example["bleu"]));
    CHECK(bleu(example["gold"], example["predicted"], TextUnit::character) == near(example["bleu_by_characters"]));
    CHECK(chrf(example["gold"], example["predicted"]) == near(example["chrf"]));
  }
}

TEST_CASE("ROUGE equals rouge-score's on ASCII, and keeps Vietnamese words apart") {
  for (const nlohmann::json& example : expected("rouge")) {
    const Rouge rouge = estimate_rouge(example["gold"], example["predicted"]);
    CHECK(rouge.words.value == near(example["rouge1"]));
    CHECK(rouge.pairs.value == near(example["rouge2"]));
    CHECK(rouge.subsequence.value == near(example["rougeL"]));
  }
  CHECK(estimate_rouge({"Đường má"}, {"đường mà"}).words.value == near(0.5));
}

TEST_CASE("calibration brings a probability to the share of its answers that are right") {
  Calibrator calibrator;
  for (int row = 0; row < 1000; ++row) calibrator.add({10, 0}, row % 5 == 0 ? 1 : 0);
  const Calibration fitted = calibrator.fit(/*firmness=*/0);
  CHECK(10 * fitted.scale == doctest::Approx(std::log(4)).epsilon(0.01));
  CHECK(fitted.loss == doctest::Approx(-0.8 * std::log(0.8) - 0.2 * std::log(0.2)).epsilon(1e-4));
}

TEST_CASE("entities and their scores equal seqeval's") {
  for (const nlohmann::json& example : expected("entities")) {
    const std::vector<Tags> gold = example["gold"];
    for (size_t i = 0; i < gold.size(); ++i) {
      std::vector<Entity> entities;
      for (const nlohmann::json& span : example["entities"][i])
        entities.push_back({span[0], span[1], span[2].get<int64_t>() + 1});
      CHECK(find_entities(gold[i]) == entities);
    }
    const EntityScores scores = score_entities(gold, example["predicted"]);
    CHECK(scores.overall.precision == near(example["precision"]));
    CHECK(scores.overall.recall == near(example["recall"]));
    CHECK(scores.overall.f1 == near(example["f1"]));
    CHECK(scores.types.at(1).f1 == near(example["f1_by_type"][1]));
    CHECK(scores.tag_accuracy == near(example["accuracy"]));
  }
  CHECK(find_entities({"LOC", "LOC", "O", "U-X", "B-X", "L-X"}) ==
        std::vector<Entity>{{"LOC", 0, 2}, {"X", 3, 4}, {"X", 4, 6}});
}

TEST_CASE("scores of classes equal scikit-learn's, with labels that only one side has") {
  const nlohmann::json example = expected("classes");
  const Classification scores = score_labels(example["gold"], example["predicted"]);
  CHECK(scores.accuracy == near(example["accuracy"]));
  CHECK(scores.macro_f1 == near(example["macro_f1"]));
  REQUIRE(scores.classes.size() == 4);
  CHECK(scores.classes[3].label == "unseen");
  for (size_t i = 0; i < 4; ++i) {
    for (size_t j = 0; j < 4; ++j) CHECK(scores.count(i, j) == example["confusion"][i][j].get<int64_t>());
    CHECK(scores.classes[i].precision == near(example["precision"][i]));
    CHECK(scores.classes[i].recall == near(example["recall"][i]));
    CHECK(scores.classes[i].f1 == near(example["f1"][i]));
  }
  const Classification skewed = score_labels({"a", "b", "b", "b"}, {"a", "a", "a", "a"});
  CHECK(skewed.majority_label == "b");
  CHECK(skewed.majority_baseline == 0.75);
}

TEST_CASE("Spearman's correlation equals scipy's, ties included") {
  for (const nlohmann::json& example : expected("correlation"))
    CHECK(spearman(example["gold"], example["predicted"]) == near(example["spearman"]));
  CHECK(std::isnan(spearman({1, 1}, {1, 2})));
}

TEST_CASE("a script without spaces is counted by characters, and a quotation of one is not") {
  for (const char* text : {"我喜欢喝 green tea", "これはペンです", "ฉันชอบดื่มน้ำ"})
    CHECK(unit_of({text}) == TextUnit::character);
  for (const char* text : {"the word 猫 means cat", "tôi đi học", "나는 학교에 간다", ""})
    CHECK(unit_of({text}) == TextUnit::word);
}

TEST_CASE("Wilson's interval equals scipy's") {
  for (const nlohmann::json& example : expected("wilson")) {
    const double right = example["right"], rows = example["rows"];
    CHECK(wilson_interval(right / rows, rows).low == near(example["interval"][0]));
    CHECK(wilson_interval(right / rows, rows).high == near(example["interval"][1]));
  }
}

TEST_CASE("resampled intervals are those of scipy's bootstrap, but for the luck of the draws") {
  const nlohmann::json all = expected("intervals");
  const auto check = [](const Estimate& ours, const std::vector<double>& theirs) {
    const double slack = 0.1 * (theirs[1] - theirs[0]);
    CHECK(std::abs(ours.interval.low - theirs[0]) < slack);
    CHECK(std::abs(ours.interval.high - theirs[1]) < slack);
  };
  const nlohmann::json &labels = all["classes"], &numbers = all["correlation"], &tags = all["entities"],
                       &lines = all["translation"];
  check(estimate_macro_f1(score_labels(labels["gold"], labels["predicted"])), labels["macro_f1"]);
  check(estimate_spearman(numbers["gold"], numbers["predicted"]), numbers["spearman"]);
  const EntityScores entities = score_entities(tags["gold"], tags["predicted"]);
  check(estimate_share(entities.by_sentence.f1), tags["f1"]);
  check(estimate_share(entities.by_sentence.tag_accuracy), tags["accuracy"]);
  check(estimate_bleu(lines["gold"], lines["predicted"], TextUnit::character), lines["bleu"]);
  check(estimate_chrf(lines["gold"], lines["predicted"]), lines["chrf"]);
}

TEST_CASE("a few perfect rows leave a wide interval, however many others say nothing") {
  const double after_two = expected("wilson")[0]["interval"][0];
  const std::vector<std::string> lines = {"a b c d", "e f g h"};
  CHECK(estimate_bleu(lines, lines).interval.low == near(100 * after_two));
  CHECK(estimate_chrf(lines, {"x", "y"}).interval.high == near(100 * (1 - after_two)));
  std::vector<Fraction> sentences(500);
  sentences[0] = sentences[1] = {2, 2};
  CHECK(estimate_share(sentences).interval.low == near(after_two));
  std::vector<std::string> labels(500, "common");
  labels[0] = "rare";
  CHECK(estimate_macro_f1(score_labels(labels, labels)).interval.low < 0.6);
}

TEST_CASE("a metric refuses sides of unequal length") {
  CHECK_THROWS_AS(bleu({"a"}, {}), heed::Error);
  CHECK_THROWS_AS(score_labels({"a"}, {}), heed::Error);
  CHECK_THROWS_AS(score_entities({Tags{"O"}}, {Tags{}}), heed::Error);
  CHECK_THROWS_AS(spearman({1}, {}), heed::Error);
}
