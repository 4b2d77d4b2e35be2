// Gives assets/learn/ what it draws: the numbers, and the words that were chosen for them.
#include <heed/apps/explain/html_page.h>
#include <heed/apps/explain/lessons/wording.h>

namespace heed::explain::lessons {
namespace {

Json figure_data(const Figure& figure, const Wording& words) {
  const auto cell = [&](const Sample& sample) {
    return Json::object({{"seeds", sample}, {"text", sample.empty() ? "" : number_text(average(sample), figure.unit)}});
  };
  const std::optional<size_t> came_true = words.came_true(figure);
  const Names pictures{"bars", "lines", "heat", "sentences", "table", "flows", "plane"},
      units{"plain", "share", "magnitude"};
  return Json::object(
      {{"key", figure.key},
       {"picture", pictures[static_cast<size_t>(figure.picture)]},
       {"unit", units[static_cast<size_t>(figure.unit)]},
       {"lead", words.text_if_any(figure.key + ".lead")},
       {"ask", words.text_if_any(figure.key + ".ask")},
       {"choices", words.choices(figure)},
       {"cameTrue", came_true ? static_cast<int64_t>(*came_true) : -1},
       {"title", words.text(figure.key + ".title")},
       {"note", words.text_if_any(figure.key + ".note")},
       {"rowAxis", words.text_if_any(figure.key + ".rows")},
       {"columnAxis", words.text_if_any(figure.key + ".columns")},
       {"rows", words.labels(figure.rows)},
       {"columns", words.labels(figure.columns)},
       {"chance", figure.chance.value_or(0)},
       {"chanceName", words.text_if_any(figure.key + ".chance")},
       {"origin", figure.origin},
       {"cells", transformed(figure.cells, [&](const std::vector<Sample>& row) { return transformed(row, cell); })}});
}

Json lesson_data(const LessonRun& run, Language language, const std::string& program) {
  const Wording words(run, language);
  const auto finding_data = [&](const Finding& finding) {
    return Json::object({{"verdict", name_of(finding.verdict)},
                         {"aside", finding.is_aside},
                         {"claim", words.text(finding.key + ".claim")},
                         {"measured", words.measured(finding)},
                         {"remark", words.remark(finding)}});
  };
  const auto code_data = [](const Lesson::Code& code) { return Json::array({code.file, code.text()}); };
  return Json::object(
      {{"number", run.lesson->number},
       {"name", run.lesson->name},
       {"seed", std::to_string(run.seed)},
       {"model", run.model},
       {"question", words.text("question")},
       {"idea", words.text("idea")},
       {"figures", transformed(run.result.figures, [&](const Figure& figure) { return figure_data(figure, words); })},
       {"spread", words.text("spread")},
       {"findings", transformed(run.result.findings, finding_data)},
       {"verdict", name_of(run.result.weakest().verdict)},
       {"answer", words.answer()},
       {"limits", words.text("limits")},
       {"codeNote", words.text("code")},
       {"code", transformed(run.lesson->code, code_data)},
       {"nextNote", words.text("next")},
       {"next", next_commands(run, language, program)}});
}

}  // namespace

std::string to_page(const std::vector<LessonRun>& runs, Language language, const std::string& program, bool is_served) {
  const Texts texts("learn", language);
  const auto lesson = [&](const LessonRun& run) { return lesson_data(run, language, program); };
  const Lesson* const next = is_served ? lesson_after(*runs.back().lesson) : nullptr;
  const Json link =
      next ? Json::object({{"name", next->name}, {"question", question_as_text(*next, language)}}) : Json();
  return to_html({.title = runs.size() == 1 ? question_as_text(*runs[0].lesson, language) : texts("title"),
                  .language = language,
                  .styles = {"base.css", "chart.css", "learn/learn.css"},
                  .scripts = {"base.js", "chart.js", "learn/pictures.js", "learn/learn.js"},
                  .data = Json::object(
                      {{"texts", texts.to_json()}, {"lessons", transformed(runs, lesson)}, {"following", link}})});
}

}  // namespace heed::explain::lessons
