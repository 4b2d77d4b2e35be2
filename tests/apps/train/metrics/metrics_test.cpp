#include <heed/apps/train/metrics/correlation.h>
#include <heed/apps/train/metrics/entities.h>
#include <heed/apps/train/metrics/translation.h>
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
    CHECK(chrf(example["gold"], example["predicted"]) == near(example["chrf"]));
  }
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
  CHECK(scores.confusion == example["confusion"].get<std::vector<std::vector<int64_t>>>());
  REQUIRE(scores.classes.size() == 4);
  CHECK(scores.classes[3].label == "unseen");
  for (size_t i = 0; i < 4; ++i) {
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

TEST_CASE("a metric refuses sides of unequal length") {
  CHECK_THROWS_AS(bleu({"a"}, {}), heed::Error);
  CHECK_THROWS_AS(score_labels({"a"}, {}), heed::Error);
  CHECK_THROWS_AS(score_entities({Tags{"O"}}, {Tags{}}), heed::Error);
  CHECK_THROWS_AS(spearman({1}, {}), heed::Error);
}
