#include <heed/apps/explain/html_page.h>
#include <heed/apps/explain/texts.h>
#include <heed/apps/report/curves.h>
#include <heed/apps/report/page.h>
#include <heed/apps/report/report.h>
#include <heed/apps/train/findings.h>
#include <heed/apps/train/run/closing_cost.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/strings.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace heed::report {

using explain::escape;

namespace {

using data::with_commas;
using train::Findings;

std::string tile(std::string_view name, std::string_view value, std::string_view remark, std::string_view basis = "") {
  return fmt::format("<div><dt>{}</dt><dd><b>{}</b><small>{}{}{}</small></dd></div>\n", escape(translated(name)), value,
                     escape(basis), basis.empty() || remark.empty() ? "" : "<br>", escape(translated(remark)));
}

std::string score_tile(const Findings::Score& score, const Findings& findings) {
  const auto named = [&](std::string_view name, std::string_view remark) {
    return tile(name, train::value_text(score), remark, train::uncertainty_text(score));
  };
  const bool by_characters = score.tokenizer == "char";
  if (score.name == "bleu") return named("BLEU", by_characters ? "of 100, by characters" : "of 100, by words");
  if (score.name == "chrf") return named("chrF", "of 100, by characters");
  if (score.name.starts_with("rouge")) return named("ROUGE-" + score.name.substr(5), "");
  if (score.name == "macro_f1") return named("Macro F1", "each class counts alike");
  if (score.name == "micro_f1") return named("Micro F1", "each given label counts alike");
  if (score.name == "pearson") return named("Pearson", "the correlation with the scores");
  if (score.name == "spearman") return named("Spearman", "how well it ranks the rows");
  if (score.name == "rmse") return named("RMSE", "a typical error, in the unit of the scores");
  if (score.name == "entity_f1") return named("Entity F1", "only whole entities count");
  if (score.name == "accuracy") {
    const auto& result = findings.classification;
    return named("Accuracy",
                 result ? tr("{:.3f} for always “{}”", result->majority_baseline, result->majority_label) : "");
  }
  std::string name = score.name;
  std::replace(name.begin(), name.end(), '_', ' ');
  return named(name, by_characters ? "by characters" : "");
}

std::string top(const RunFacts& run) {
  std::string html =
      "<header><h1>" + tr("A {} of {} parameters", escape(run.summary.model), with_commas(run.parameters)) + "</h1>\n";
  for (const std::string& line : run.summary.lines) html += "<p>" + escape(translated(line)) + "</p>\n";
  if (run.findings.is_cross_validated)
    html +=
        "<p>" + tr("The scores are cross-validated: each row is judged by a model that has not seen it.") + "</p>\n";
  html += "</header>\n<dl class=\"scores\">\n";
  for (const Findings::Score& score : run.findings.scores) {
    if (score.name != "majority_baseline") html += score_tile(score, run.findings);  // it stands under the accuracy
  }
  html += tile("Validation loss", train::loss_text(run.outcome.valid_loss, 4), run.summary.loss_unit,
               tr("on {}", data::count_of(run.summary.valid_examples, "example")));
  html += tile("Steps", data::with_commas(run.outcome.steps),
               tr("{:.1f} epochs", static_cast<double>(run.outcome.steps) / run.summary.steps_per_epoch));
  return html + "</dl>\n";
}

// The sections, and the charts that report.js draws in them.
std::pair<std::string, Json> curves(const RunFacts& run) {
  Points training = thin(logged(run.metrics, "train_loss"), kSmoothing), validation = logged(run.metrics, "valid_loss");
  Points best = validation;
  std::erase_if(best, [&](const Point& p) { return std::llround(p.step) != run.outcome.best_step; });
  const bool is_cut = cut_steep_start(training);
  // The loss before training belongs to that start, unless those are the weights that were saved.
  if (is_cut && run.outcome.best_step > 0)
    std::erase_if(validation, [&](const Point& p) { return p.step == 0 && p.value > training.front().value; });
  const std::string legend =
      fmt::format(R"(<p class="legend"><span class="training">━ {}</span> <span class="validation">● {}</span> )"
                  R"(<span class="best">◯ {}</span></p>)",
                  translated(is_cut ? "training, smoothed, without its steep start" : "training, smoothed"),
                  translated("validation"), tr("step {}, whose weights are saved", with_commas(run.outcome.best_step)));
  std::string remark = translated(
      "How far the model is from the right answers, step by step. If it falls in training while it rises in "
      "validation, the model is overfitting.");
  if (run.sampled_tokens > 0) {
    remark += tr(" The validation curve reads a fixed sample of about {} tokens, and the loss at the top all of them.",
                 data::with_commas(run.sampled_tokens));
  }
  const Json losses =
      Json::array({curve("training", training), curve("validation", thin(validation)), curve("best", best, 7)});
  const Json rates = Json::array({curve("training", thin(logged(run.metrics, "lr")))});
  return {section("Loss", remark, legend + R"(<div id="loss"></div>)") +
              section("Learning rate", "How far each step moves the weights.", R"(<div id="rate"></div>)"),
          Json::object({{"loss", Json::object({{"name", "loss by step"}, {"curves", losses}})},
                        {"rate", Json::object({{"name", "learning rate by step"}, {"curves", rates}})}})};
}

std::string sample_row(std::string_view name, const std::string& text, std::string_view style = "") {
  return fmt::format(R"(<dt>{}</dt><dd class="text {}">{}</dd>)", translated(name), style, escape(text));
}

std::string samples_section(const Findings& findings) {
  std::string html;
  for (const Findings::Sample& sample : findings.samples) {
    if (sample.continues && !sample.before) {
      html += fmt::format("<div class=\"sample text\">{}<span class=\"written\">{}</span></div>\n",
                          escape(sample.input), escape(sample.output));
    } else {
      html += "<dl class=\"sample\">" + sample_row("Input", sample.input) +
              (sample.before ? sample_row("Before", *sample.before, "written") : "") +
              sample_row(sample.before ? "After" : "Output", sample.output, "written") +
              (sample.expected.empty() ? "" : sample_row("Expected", sample.expected)) + "</dl>\n";
    }
  }
  return section("Samples", "What the model gave is in blue.", html);
}

std::string mistakes_section(const Findings& findings) {
  std::string html;
  for (const Findings::Mistake& mistake : findings.mistakes) {
    html += fmt::format("<div class=\"sample\"><div class=\"text\">{}</div><p>{}</p></div>\n", escape(mistake.text),
                        tr("The model says {} ({:.1f}%). The label is {}.", wrong_label(mistake.predicted),
                           100 * mistake.confidence, given_label(mistake.expected)));
  }
  return section("Most confident mistakes", "Where the model is sure and wrong, the label is often worth a look.",
                 html);
}

std::string settings_section(const train::Settings& settings) {
  std::string flags;
  for (const auto& [flag, value] : train::as_typed(settings))
    flags += fmt::format("<span>{} {}</span> ", flag, escape(value.value_or("")));
  return section("Settings", "Those that were given and the defaults, as flags of the command train.",
                 "<div class=\"flags\">" + flags + "</div>");
}

}  // namespace

std::string given_label(const std::string& label) { return "<bdi><b>" + escape(label) + "</b></bdi>"; }
std::string wrong_label(const std::string& label) { return "<bdi class=\"wrong\">" + escape(label) + "</bdi>"; }

std::string section(std::string_view title, std::string_view remark, const std::string& body) {
  if (body.empty()) return "";
  return fmt::format("<section><h2>{}</h2><p>{}</p>\n{}</section>\n", translated(title), translated(remark), body);
}

std::string render_page(const RunFacts& run) {
  auto [chart_sections, charts] = curves(run);
  Json data = Json::object({{"charts", charts}});
  if (!run.frames.empty()) {
    data.add("watch", Json::object({{"texts", explain::Texts("watch", explain::language_in_use()).to_json()},
                                    {"frames", run.frames}}));
    chart_sections += section("Attention, as it was learned", "The text of --watch, read by the model of each step.",
                              R"(<div id="watch"></div>)");
  }
  return explain::to_html({.title = run.summary.model + " · heed",
                           .language = explain::language_in_use(),
                           .styles = {"chart.css", "time_lapse.css", "report/report.css"},
                           .scripts = {"base.js", "chart.js", "time_lapse.js", "report/report.js"},
                           .data = data,
                           .body = top(run) + chart_sections + samples_section(run.findings) +
                                   render_classes(run.findings) + mistakes_section(run.findings) +
                                   render_trust(run.findings) + settings_section(run.outcome.repeat),
                           .generator = "heed train"});
}

bool was_still_learning(const std::filesystem::path& folder, const train::DataTask& task,
                        const train::Outcome& outcome) {
  constexpr double kFall = 0.05, kLeastFall = 0.005;  // the second in nats, for a task that is solved
  if (task.score_name().empty() || task.settings().folds || outcome.best_step != outcome.steps) return false;
  Points losses = logged(read_file(folder / train::kMetrics), "valid_loss");
  const double last = losses.empty() ? 0 : losses.back().value;
  std::erase_if(losses, [&](const Point& point) { return point.step > 0.75 * static_cast<double>(outcome.steps); });
  const auto lowest = std::ranges::min_element(losses, {}, &Point::value);
  return lowest != losses.end() && lowest->value - last > std::max(kFall * last, kLeastFall);
}

std::filesystem::path write_report(const std::filesystem::path& folder, const train::DataTask& task,
                                   const train::Outcome& outcome, const train::Findings& findings,
                                   const std::vector<Json>& frames) {
  const int64_t sample = train::validation_sample(!task.score_name().empty());
  RunFacts run{.metrics = read_file(folder / train::kMetrics),
               .summary = task.summary(),
               .parameters = task.objective().model().parameter_count(),
               .outcome = outcome,
               .findings = findings,
               .sampled_tokens = task.valid_tokens() > sample ? sample : 0,
               .frames = frames};
  if (was_still_learning(folder, task, outcome)) run.summary.lines.emplace_back(kStillLearning);
  std::filesystem::path page = folder / "report.html";
  replace_file(page, render_page(run));
  return page;
}

}  // namespace heed::report
