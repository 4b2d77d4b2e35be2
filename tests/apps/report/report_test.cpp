#include <heed/apps/report/curves.h>
#include <heed/apps/report/page.h>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace heed::report {
namespace {

int64_t occurrences(const std::string& page, const std::string& part) {
  int64_t count = 0;
  for (size_t at = page.find(part); at != std::string::npos; at = page.find(part, at + 1)) ++count;
  return count;
}

std::string step_line(int64_t step, const std::string& loss, double rate = 0.001) {
  return fmt::format(R"({{"step": {}, "train_loss": {}, "lr": {}, "gradient_norm": 1}})", step, loss, rate) + '\n';
}

// What the page gives its script to draw: the training loss, the validation loss, and the ring.
std::vector<std::vector<double>> loss_points(const std::string& page, size_t curve) {
  const size_t start = page.find('{', page.find("id=\"data\""));
  return nlohmann::json::parse(
      page.substr(start, page.find('<', start) - start))["charts"]["loss"]["curves"][curve]["points"];
}

TEST_CASE("report: the user's text stays text, wherever it stands") {
  const std::string text = "<script>\"&'</style>", safe = "&#60;script&#62;&#34;&#38;&#39;&#60;/style&#62;";
  RunFacts run{.metrics = step_line(1, "2")};
  run.summary.model = run.summary.loss_unit = text;
  run.summary.lines = {text};
  run.outcome.repeat.from = text;
  run.findings = {.scores = {{"accuracy", 1}, {text, 1}},
                  .samples = {{text, text, text}, {text, text, "", true}},
                  .classification = metrics::score_labels({text, text, "b"}, {text, "b", "b"}),
                  .mistakes = {{text, text, text, 0.9}}};
  const std::string page = render_page(run);
  CHECK(occurrences(page, "<script") == 2);  // the charts' numbers, and what draws them
  CHECK(occurrences(page, "</style>") == 1);
  // The top, the scores, the samples, the matrix, the classes, the mistake and the setting.
  CHECK(occurrences(page, safe) == 3 + 3 + 5 + 4 + 2 + 3 + 1);
}

TEST_CASE("report: the curves hold the finite values, and the best step has the ring") {
  RunFacts run{.metrics = step_line(1, "5") + step_line(2, "nan") + step_line(4, "0")};
  run.metrics += "{\"step\": 2, \"valid_loss\": 1}\n{\"step\": 4, \"valid_loss\": 2}\n";
  run.outcome.best_step = 2;
  const std::string page = render_page(run);
  CHECK(loss_points(page, 0) == std::vector<std::vector<double>>{{1, 5}, {4, 0}});
  CHECK(loss_points(page, 1) == std::vector<std::vector<double>>{{2, 1}, {4, 2}});
  CHECK(loss_points(page, 2) == std::vector<std::vector<double>>{{2, 1}});
}

TEST_CASE("report: a validation curve that comes from a sample says so") {
  CHECK(occurrences(render_page({.metrics = step_line(1, "3"), .sampled_tokens = 8192}), "about 8,192 tokens") == 1);
  CHECK(occurrences(render_page({.metrics = step_line(1, "3")}), "fixed sample") == 0);
}

TEST_CASE("report: a start far above the rest is left out, and the legend says so") {
  for (const bool steep : {true, false}) {
    RunFacts run{.metrics = step_line(1, steep ? "50" : "1.5")};
    for (int step = 2; step <= 40; ++step) run.metrics += step_line(step, "1");
    const std::string page = render_page(run);
    CHECK(occurrences(page, "steep start") == (steep ? 1 : 0));
    CHECK(loss_points(page, 0).front()[1] < 2);
  }
}

TEST_CASE("report: a long curve is thinned and smoothed, and keeps its ends") {
  Points zigzag;
  for (int step = 1; step <= 100'000; ++step) zigzag.push_back({1.0 * step, step % 2 == 0 ? 1.0 : 3.0});
  const Points smooth = thin(zigzag, 0.03);
  CHECK(smooth.size() == 300);
  CHECK(smooth.front().value == 3);
  CHECK(smooth.back().step == 100'000);
  CHECK(smooth[150].value == doctest::Approx(2).epsilon(0.001));
}

TEST_CASE("report: the matrix has a row for each true class, and of 100 classes shows the most confused") {
  const std::string small =
      render_classes({.classification = metrics::score_labels({"a", "a", "a", "a", "b"}, {"a", "b", "b", "b", "b"})});
  CHECK(occurrences(small, R"(>1</td><td class="confused" style="--share:0.87">3</td></tr>)") == 1);

  std::vector<std::string> gold;
  for (int i = 100; i < 200; ++i) gold.push_back(fmt::format("c{}", i));
  std::vector<std::string> predicted = gold;
  predicted[97] = "c150";
  const std::string large = render_classes({.classification = metrics::score_labels(gold, predicted)});
  CHECK(occurrences(large, "20 most confused of 100") == 1);
  CHECK(occurrences(large, "class=\"confused\"") == 1);
  CHECK(occurrences(large, ">c197<") == 3);
  CHECK(occurrences(large, ">c198<") == 1);
}

}  // namespace
}  // namespace heed::report
