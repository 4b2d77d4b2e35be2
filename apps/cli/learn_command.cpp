#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/apps/explain/lessons/wording.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/scopes.h>

namespace heed::cli {
namespace {

namespace lessons = explain::lessons;

class Learn final : public Command {
  Usage usage() override {
    std::vector<std::string> names = {"all"};
    for (const lessons::Lesson& lesson : lessons::catalog()) names.emplace_back(lesson.name);
    return {
        .name = "learn",
        .summary = "Answer a question about Transformers by a small experiment",
        .flags = {{"LESSON", &lesson_, "A number, a name or `all`. Without it and --out, the lessons are listed",
                   such_as(names)},
                  {"--out PAGE.html", &out_, "Write a page with pictures, in place of text"},
                  {"--model MODEL", &model_, "Run the lessons `flies` and `heads` on this BERT, in place of a toy"}},
        .examples = {"learn", "learn 1", "learn all --lang vi --out lessons.html",
                     "learn heads --model google-bert/bert-base-uncased --out it.html"}};
  }

  void run(const CommonFlags& common) override {
    if (!lesson_ && !out_ && !model_) return list(common.json);
    const std::vector<const lessons::Lesson*> chosen = choose();
    const std::filesystem::path page = out_ ? page_file(*out_) : "";
    const UsePrecision exact(Precision::f32);  // some claims are that two numbers are the same
    std::optional<lessons::Pretrained> pretrained;
    if (model_) {
      const Pipeline opened = open_model(*model_, nn::HeadKind::masked_token);
      pretrained.emplace(lessons::Pretrained{*model_, opened.model(), opened.tokenizer()});
    }

    std::vector<lessons::LessonRun> runs;
    for (const lessons::Lesson* lesson : chosen) {
      note("{}. {}", lesson->number, lessons::question_as_text(*lesson, explain::language_in_use()));
      if (pretrained && lesson->on_pretrained) {
        runs.push_back({lesson, common.seed, pretrained->name, lesson->on_pretrained(*pretrained, common.seed)});
      } else {
        runs.push_back({lesson, common.seed, "", lesson->on_toys(common.seed)});
      }
      if (common.json) print_line("{}", lessons::to_json(runs.back(), explain::language_in_use()).text());
      if (!common.json && !out_) read_out(lessons::to_text(runs.back(), explain::language_in_use(), program_name()));
    }
    if (!out_) return;
    replace_file(page, lessons::to_page(runs, explain::language_in_use(), program_name()));
    note("wrote {}; open it in a browser", *out_);
  }

  // At a terminal, each result waits for the learner's prediction.
  static void read_out(const std::vector<std::string>& parts) {
    for (const std::string& part : parts) {
      print_text(part);
      if (&part == &parts.back() || !is_terminal(stdin) || !is_terminal(stdout)) continue;
      print_text(explain::Texts("learn", explain::language_in_use())("wait") + ' ');
      for (int byte = 0; byte != '\n' && byte != EOF;) byte = std::getchar();
      print_text("\n");
    }
  }

  std::vector<const lessons::Lesson*> choose() const {
    if (!lesson_ && !out_) throw UsageError("--model needs a lesson: flies or heads");
    const std::string wanted = lesson_.value_or("all");
    std::vector<const lessons::Lesson*> chosen;
    std::string names;
    for (const lessons::Lesson& lesson : lessons::catalog()) {
      if (wanted == "all" || wanted == lesson.name || wanted == std::to_string(lesson.number))
        chosen.push_back(&lesson);
      names += fmt::format("{}, ", lesson.name);
    }
    if (chosen.empty())
      throw UsageError(
          tr("there is no lesson {}; give 1 to {}, or one of {}all", wanted, lessons::catalog().size(), names));
    if (model_ && chosen.size() == 1 && !chosen[0]->on_pretrained)
      throw UsageError(tr("the lesson {} trains its own models; --model is for flies and heads", chosen[0]->name));
    return chosen;
  }

  void list(bool json) const {
    for (const lessons::Lesson& lesson : lessons::catalog()) {
      const std::string question = lessons::question_as_text(lesson, explain::language_in_use());
      json ? print_json({{"lesson", lesson.number}, {"name", lesson.name}, {"question", question}})
           : print_line("{:>2}  {:<13} {}", lesson.number, lesson.name, question);
    }
    if (!json) note("{}", explain::Texts("learn", explain::language_in_use())("hint", {{"program", program_name()}}));
  }

  std::optional<std::string> lesson_, out_, model_;
};
const Registered<Learn> kLearn;

}  // namespace
}  // namespace heed::cli
