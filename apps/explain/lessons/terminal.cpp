// A lesson as plain text.
#include <heed/apps/explain/debugger/screen.h>
#include <heed/apps/explain/lessons/corpus.h>
#include <heed/apps/explain/lessons/wording.h>

#include <cmath>

namespace heed::explain::lessons {
namespace {

constexpr int64_t kTextWidth = 80, kBarWidth = 20;

// No text gives no line.
std::string wrapped(std::string_view text, const std::string& indent = "") {
  return text.empty() ? "" : debugger::filled(without_markup(text), kTextWidth + 1, indent);
}

std::string aligned(const std::vector<Names>& rows) {
  std::string text;
  for (const std::string& line : debugger::aligned(rows)) text += debugger::ended("  " + line);
  return text;
}

std::string bar_of(double share) {
  std::string bar;
  for (int64_t i = 0; i < kBarWidth; ++i) bar += i < std::lround(share * kBarWidth) ? "█" : "·";
  return bar;
}

std::vector<Names> table_of(const Figure& figure, const Wording& words) {
  const Names rows = words.labels(figure.rows), columns = words.labels(figure.columns);
  const bool turned = figure.picture == Picture::lines;  // so that there is room for the spread
  std::vector<Names> table;
  if (figure.picture != Picture::bars && figure.picture != Picture::sentences) {
    table = {turned ? rows : columns};
    table[0].insert(table[0].begin(), without_markup(words.text_if_any(figure.key + (turned ? ".columns" : ".rows"))));
    for (const std::string& name : turned ? columns : rows) table.push_back({name});
  }
  for (size_t r = 0; r < rows.size(); ++r) {
    if (figure.picture == Picture::sentences) table.insert(table.end(), {words_of(rows[r]), {}});
    if (figure.picture == Picture::bars && columns.size() > 1) table.push_back({rows[r]});
    for (size_t c = 0; c < figure.cells[r].size(); ++c) {
      const Sample& sample = figure.cells[r][c];
      if (figure.picture == Picture::bars) {
        table.push_back({columns.size() > 1 ? "  " + columns[c] : rows[r], bar_of(average(sample)),
                         spread_text(sample, figure.unit)});
      } else if (turned) {
        table[c + 1].push_back(spread_text(sample, figure.unit));
      } else {
        Names& line = figure.picture == Picture::sentences ? table.back() : table[r + 1];
        line.push_back(sample.empty() ? "" : number_text(average(sample), figure.unit));
      }
    }
  }
  return table;
}

}  // namespace

std::string question_as_text(const Lesson& lesson, Language language) {
  const LessonRun run{&lesson};
  return without_markup(Wording(run, language).text("question"));
}

std::vector<std::string> to_text(const LessonRun& run, Language language, const std::string& program) {
  const Wording words(run, language);
  std::vector<std::string> parts;
  std::string text;
  const auto block = [&](const std::string& lines) { text += lines.empty() ? "" : lines + '\n'; };
  const auto section = [&](const std::string& key, const std::string& lines) {
    block("== " + words.text("heading." + key) + '\n' + lines);
  };

  block(
      wrapped(words.text("lesson", {{"number", std::to_string(run.lesson->number)}}) + ". " + words.text("question")));
  if (!run.model.empty()) block(words.text("run_on", {{"model", run.model}}) + '\n');
  block(wrapped(words.text("idea")));
  for (const Figure& figure : run.result.figures) {
    if (figure.picture == Picture::plane) continue;  // it only draws the numbers of the tables before it
    block(wrapped(words.text_if_any(figure.key + ".lead")));
    if (const std::string ask = words.text_if_any(figure.key + ".ask"); !ask.empty()) {
      text += wrapped(words.text("predict") + ": " + ask);
      for (char letter = 'a'; const std::string& choice : words.choices(figure))
        text += wrapped(choice, fmt::format("  {}) ", letter++));
      parts.push_back(std::exchange(text, {}) + '\n');
      if (const std::optional<size_t> choice = words.came_true(figure))
        block(wrapped(words.text("came_true", {{"choice", words.choices(figure).at(*choice)}})));
    }
    if (figure.picture == Picture::flows) {
      text += wrapped("-- " + words.text(figure.key + ".title"));
      for (const std::string& flow : words.labels(figure.rows)) text += wrapped(flow, "  ");
      block('\n' + wrapped(words.text(figure.key + ".note"), "  "));
      continue;
    }
    block(wrapped("-- " + words.text(figure.key + ".title")) + aligned(table_of(figure, words)) +
          wrapped(words.text_if_any(figure.key + ".note"), "  "));
  }
  section("findings", wrapped(words.text("spread")));
  for (const Finding& finding : run.result.findings) {
    const std::string verdict = words.text(fmt::format("verdict.{}", name_of(finding.verdict)));
    block(wrapped(fmt::format("[{}] {}", verdict, words.text(finding.key + ".claim"))) +
          wrapped(words.measured(finding), "  ") + wrapped(words.remark(finding), "  "));
  }
  section("answer", wrapped(words.answer()));
  section("limits", wrapped(words.text("limits")));
  std::string code = wrapped(words.text("code")), next = wrapped(words.text("next"));
  for (const Lesson::Code& quoted : run.lesson->code) code += fmt::format("\n// {}\n{}", quoted.file, quoted.text());
  for (const std::string& command : next_commands(run, language, program)) next += fmt::format("  {}\n", command);
  section("code", code);
  section("next", next);
  if (const Lesson* after = lesson_after(*run.lesson); after && run.model.empty())
    block(wrapped(words.text("following", {{"program", program}, {"name", std::string(after->name)}})));
  block(wrapped(words.text_if_any("credit")));
  parts.push_back(text);
  return parts;
}

}  // namespace heed::explain::lessons
