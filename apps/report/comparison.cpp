#include <heed/apps/explain/html_page.h>
#include <heed/apps/report/curves.h>
#include <heed/apps/report/page.h>
#include <heed/apps/report/report.h>
#include <heed/apps/train/run/checkpoint.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>
#include <heed/autograd/io/files.h>
#include <heed/data/text/strings.h>

#include <algorithm>
#include <set>

namespace heed::report {
namespace {

constexpr std::string_view kComparedScores[] = {"valid_accuracy", "valid_macro_f1", "valid_entity_f1",
                                                "valid_micro_f1", "valid_pearson",  "valid_spearman"};

struct ComparedRun {
  std::string metrics;
  train::Record identity;
  std::vector<std::pair<std::string, std::string>> results, settings;  // names and values
};

ComparedRun read_run(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / train::kCheckpoint))
    fail("{} has no {}, so it holds no run; give the --out of `train`", folder.string(), train::kCheckpoint);
  train::Checkpoint saved = train::load_checkpoint(folder / train::kCheckpoint);
  ComparedRun run{read_file(folder / train::kMetrics), saved.identity, {}, {}};
  run.results = {{"kind", saved.identity["kind"]},
                 {"steps", data::with_commas(saved.step) + (saved.finished ? "" : ", stopped")},
                 {"best step", data::with_commas(saved.best_step)},
                 {"valid_loss", train::loss_text(saved.best_loss, 4)}};
  for (const std::string_view score : kComparedScores)
    for (const auto [step, value] : logged(run.metrics, score))
      if (std::llround(step) == saved.best_step) run.results.emplace_back(score, fmt::format("{:.3f}", value));
  for (const auto& [flag, value] : train::as_typed(saved.settings))
    run.settings.emplace_back(flag, value.value_or("on"));
  return run;
}

// A column for each run, and a row for each name that any has.
std::string comparison_table(const std::vector<std::string>& folders, const std::vector<ComparedRun>& runs,
                             decltype(&ComparedRun::results) part) {
  std::string html = R"(<div class="scroll"><table class="list"><thead><tr><th></th>)";
  for (size_t i = 0; i < runs.size(); ++i)
    html += fmt::format(R"(<th class="named run{}">{}</th>)", i, explain::escape(folders[i]));
  html += "</tr></thead><tbody>\n";
  std::set<std::string> shown;
  for (const ComparedRun& first : runs) {
    for (const auto& row : first.*part) {
      if (!shown.insert(row.first).second) continue;
      const auto values = transformed(runs, [&](const ComparedRun& run) {
        const auto found = std::ranges::find(run.*part, row.first, &std::pair<std::string, std::string>::first);
        return found == (run.*part).end() ? "" : found->second;
      });
      const bool is_shared = runs.size() > 1 && std::ranges::count(values, values[0]) == std::ssize(values);
      if (is_shared && part == &ComparedRun::settings) continue;
      html += fmt::format("<tr><th>{}</th>", translated(row.first));
      for (const std::string& value : values) html += "<td>" + explain::escape(value) + "</td>";
      html += "</tr>\n";
    }
  }
  return html + "</tbody></table></div>";
}

}  // namespace

std::string render_comparison(const std::vector<std::string>& folders) {
  if (folders.empty() || folders.size() > kMostCompared)
    fail("expected 1 to {} runs to compare, got {}", kMostCompared, folders.size());
  const std::vector<ComparedRun> runs = transformed(folders, read_run);
  const auto is_measured_alike = [&](const ComparedRun& run) {
    return std::ranges::all_of(run.identity, [&](const auto& entry) {
      const auto first = runs[0].identity.find(entry.first);
      return !entry.first.starts_with("validation") || (first != runs[0].identity.end() && *first == entry);
    });
  };
  const std::string caution = std::ranges::all_of(runs, is_measured_alike)
                                  ? ""
                                  : "<p class=\"wrong\">" +
                                        tr("These runs were validated on different data. Give all the same --valid.") +
                                        "</p>";
  std::string body =
      "<header><h1>" + tr("{}, side by side", data::count_of(runs.size(), "run")) + "</h1></header>\n" +
      section("The best weights", "As validated during the run. A loss by the token also depends on the tokenizer.",
              caution + comparison_table(folders, runs, &ComparedRun::results));

  Json charts = Json::object({});
  const auto add_chart = [&](std::string_view key) {
    std::vector<Json> lines;
    for (size_t i = 0; i < runs.size(); ++i) {
      Points points = thin(logged(runs[i].metrics, key), key == "train_loss" ? kSmoothing : 0);
      if (key.ends_with("loss")) cut_steep_start(points);
      if (!points.empty()) lines.push_back(curve(fmt::format("run{}", i), points));
    }
    if (lines.empty()) return;
    charts.add(std::string(key),
               Json::object({{"name", fmt::format("{} by step", key)}, {"curves", Json::array(lines)}}));
    body += section(key, "", fmt::format("<div id=\"{}\"></div>", key));
  };
  add_chart("valid_loss");
  std::ranges::for_each(kComparedScores, add_chart);
  add_chart("train_loss");
  body += section(runs.size() > 1 ? "Settings that differ" : "Settings", "",
                  comparison_table(folders, runs, &ComparedRun::settings));
  return explain::to_html({.title = tr("Runs") + " · heed",
                           .language = explain::language_in_use(),
                           .styles = {"chart.css", "report/report.css"},
                           .scripts = {"base.js", "chart.js", "report/report.js"},
                           .data = Json::object({{"charts", charts}}),
                           .body = body});
}

}  // namespace heed::report
