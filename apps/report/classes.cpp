#include <heed/apps/explain/html_page.h>
#include <heed/apps/report/page.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/unicode.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::report {

using explain::escape;

namespace {

constexpr size_t kMostInMatrix = 20;
constexpr size_t kMostInRoomyMatrix = 5;

// A long name is cut short, and shown whole under the pointer.
std::string class_heading(const metrics::ClassScore& score) {
  return fmt::format(R"(<th><span title="{0}">{0}</span></th>)", escape(score.label));
}

// All, or else those of the largest confusions, so that both sides of each are shown.
std::vector<size_t> classes_for_matrix(const metrics::Classification& result) {
  std::vector<size_t> shown(result.classes.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::vector<int64_t> largest(shown.size());
  for (const auto& [cell, count] : result.confusion) {
    const auto [a, b] = cell;
    if (a == b) continue;
    for (const size_t side : {a, b}) largest[side] = std::max(largest[side], count + result.count(b, a));
  }
  std::sort(shown.begin(), shown.end(),
            [&](size_t a, size_t b) { return std::pair(-largest[a], a) < std::pair(-largest[b], b); });
  shown.resize(std::min(shown.size(), kMostInMatrix));
  std::sort(shown.begin(), shown.end());
  return shown;
}

std::string confusion_section(const metrics::Classification& result) {
  const std::vector<size_t> shown = classes_for_matrix(result);
  std::string headings, rows;
  for (const size_t gold : shown) {
    headings += class_heading(result.classes[gold]);
    rows += "<tr>" + class_heading(result.classes[gold]);
    for (const size_t predicted : shown) {
      const int64_t count = result.count(gold, predicted);
      // The square root keeps a rare mistake visible.
      rows += count == 0 ? R"(<td class="none">·</td>)"
                         : fmt::format(R"(<td class="{}" style="--share:{:.2f}">{}</td>)",
                                       gold == predicted ? "right" : "confused",
                                       std::sqrt(static_cast<double>(count) / result.classes[gold].support), count);
    }
    rows += "</tr>\n";
  }
  const std::string part = shown.size() == result.classes.size() ? ""
                                                                 : tr(" These are the {} most confused of {} classes.",
                                                                      shown.size(), result.classes.size());
  return section(
      "Confusion matrix",
      tr("A row holds the examples of one class, and a column the model's answer. Those on the diagonal are right.") +
          part,
      fmt::format("<div class=\"scroll\"><table "
                  "class=\"matrix{}\"><thead><tr><th></th>{}</tr></thead><tbody>\n{}</tbody></table></div>",
                  shown.size() > kMostInRoomyMatrix ? " dense" : "", headings, rows));
}

std::string list_table(std::initializer_list<const char*> headings, const std::string& rows) {
  std::string html = R"(<div class="scroll"><table class="list"><thead><tr>)";
  for (const char* heading : headings) html += fmt::format("<th>{}</th>", translated(heading));
  return html + "</tr></thead><tbody>\n" + rows + "</tbody></table></div>";
}

std::string class_scores_section(const std::vector<metrics::ClassScore>& classes) {
  if (classes.empty()) return "";
  std::string rows;
  for (const metrics::ClassScore& score : classes) {
    rows += fmt::format("<tr>{}<td>{:.3f}</td><td>{:.3f}</td><td>{:.3f}</td><td>{}</td></tr>\n", class_heading(score),
                        score.precision, score.recall, score.f1, score.support);
  }
  return section("Scores by class",
                 "Precision is the share of such answers that are right. Recall is the share of the class that is "
                 "found. F1 is high only if both are.",
                 list_table({"Class", "Precision", "Recall", "F1", "Count"}, rows));
}

std::string coverage_section(const std::vector<metrics::Coverage>& coverage) {
  if (coverage.empty()) return "";
  std::string rows;
  for (const auto [threshold, share, accuracy] : coverage)
    rows += fmt::format("<tr><th>{:.2f}</th><td>{:.1f}%</td><td>{:.3f}</td></tr>\n", threshold, 100 * share, accuracy);
  return section("Accuracy and coverage",
                 "Trust only the answers whose probability reaches a threshold, and fewer texts get one, but more of "
                 "those are right.",
                 list_table({"Threshold", "Answered", "Accuracy"}, rows));
}

std::string suspects_section(const std::vector<train::Findings::Mistake>& suspects) {
  constexpr size_t kShown = 10, kMostBytes = 400;
  if (suspects.empty()) return "";
  std::string html = "<div id=\"suspects\">";
  for (size_t i = 0; i < suspects.size(); ++i) {
    const auto& [text, given, rival, probability, line] = suspects[i];
    if (i == kShown) html += "<details><summary>" + tr("{} more", suspects.size() - kShown) + "</summary>\n";
    html +=
        fmt::format("<div class=\"sample\"><div class=\"text\">{}{}</div><p>{}</p></div>\n",
                    escape(data::start_of(text, kMostBytes)), text.size() > kMostBytes ? " …" : "",
                    tr("{} has the label {}, and looks like {} ({:.1f}%).", line > 0 ? tr("Line {}", line) : tr("It"),
                       given_label(given), wrong_label(rival), 100 * probability));
  }
  return section("Training rows that may be mislabelled",
                 "A linear model that has not seen them prefers another label. The first are the likeliest slips; "
                 "further down, the model is more often the one that is wrong.",
                 html + (suspects.size() > kShown ? "</details>" : "") + "</div>");
}

}  // namespace

std::string render_trust(const train::Findings& findings) {
  return coverage_section(findings.coverage) + suspects_section(findings.suspects);
}

std::string render_classes(const train::Findings& findings) {
  const auto& result = findings.classification;
  return result ? confusion_section(*result) + class_scores_section(result->classes)
                : class_scores_section(findings.label_scores);
}

}  // namespace heed::report
