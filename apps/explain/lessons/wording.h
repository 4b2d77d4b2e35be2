// Puts a lesson's result into words. Which words is decided by the findings' verdicts. Its texts' keys are
// question, idea, limits, code, next and answer; FIGURE.title, .lead, .ask, .choices, .note, .rows, .columns and
// .chance; name.LABEL; FINDING.claim, .measured and .VERDICT; and real.KEY, which replaces KEY under --model.
#pragma once

#include <heed/apps/explain/lessons/catalog.h>
#include <heed/apps/explain/texts.h>

namespace heed::explain::lessons {

struct LessonRun {
  const Lesson* lesson = nullptr;
  uint64_t seed = 0;
  std::string model = {};  // the pretrained one, if it did not run on toys
  Result result = {};
};

std::string_view name_of(Verdict verdict);
std::string number_text(double value, Unit unit);
std::string spread_text(const Sample& sample,
                        Unit unit);  // "97% (95% … 99%)"; the mean alone if all seeds read the same

// "**d~k~**" becomes "d_k", and each paragraph one line.
std::string without_markup(std::string_view text);

class Wording {
 public:
  Wording(const LessonRun& run, Language language);

  // The lesson's own text, or else the one that all lessons share. Of a pretrained model, "real.KEY" comes first.
  std::string text(const std::string& key, const Texts::Blanks& blanks = {}) const;
  std::string text_if_any(const std::string& key) const;
  Names labels(const Names& names) const;  // the text "name.NAME"; a name that has none, such as a token, stays

  Names choices(const Figure& figure) const;                    // for a prediction of it, if one is asked for
  std::optional<size_t> came_true(const Figure& figure) const;  // of those, unless the run leaves it open
  std::string measured(const Finding& finding) const;
  std::string remark(const Finding& finding) const;  // on its verdict; may be empty
  // The lesson's own answer if all that it rests on agrees with the textbook. Otherwise it says what did not.
  std::string answer() const;

 private:
  std::optional<std::string> find(const std::string& key, const Texts::Blanks& blanks) const;

  const LessonRun& run_;
  Texts own_, shared_;
};

// What to try after this run, in the same language. `program` is how the user starts heed.
Names next_commands(const LessonRun& run, Language language, const std::string& program);

// The three ways to show runs.
Json to_json(const LessonRun& run, Language language);
// In parts, of which all but the last end by asking for a prediction.
std::vector<std::string> to_text(const LessonRun& run, Language language, const std::string& program);
std::string to_page(const std::vector<LessonRun>& runs, Language language, const std::string& program,
                    bool is_served = false);

std::string question_as_text(const Lesson& lesson, Language language);

}  // namespace heed::explain::lessons
