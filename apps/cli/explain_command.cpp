#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/apps/explain/page.h>
#include <heed/autograd/io/files.h>

namespace heed::cli {
namespace {

class Explain final : public Command {
  Usage usage() override {
    return {.name = "explain",
            .summary = "Write a page that walks through a model's forward and backward pass",
            .flags = {{"MODEL", &model_, model_or_example_help(), such_as(explain::example_names())},
                      {"TEXT", &text_, tr("A text of at most {} tokens", explain::kMaxPageTokens)},
                      {"--out PAGE.html", &out_, "The page to write"},
                      target_flag(target_)},
            .examples = {"explain attention --out page.html",
                         R"(explain runs/gpt "time flies like an arrow" --out page.html)",
                         R"(explain runs/bert "time [MASK] like an arrow" --target flies --out page.html --lang vi)"}};
  }

  void run(const CommonFlags& common) override {
    const std::filesystem::path file = page_file(out_);
    explain::Trace trace(text_ ? open_subject(model_, {*text_, target_, explain::kMaxPageTokens})
                               : explain::example_subject(chosen_example(model_, target_), explain::language_in_use()));
    const std::string page = explain::to_page(trace, {.title = model_, .language = explain::language_in_use()});
    replace_file(file, page);
    if (!common.json) return print_line("Wrote {}. Open it in a browser.", shell_quote(out_));
    std::vector<JsonField> fields = gradient_summary(trace);
    fields.insert(fields.begin(), {{"page", out_}, {"bytes", page.size()}});
    print_json(fields);
  }

  std::string model_, out_;
  std::optional<std::string> text_, target_;
};

const Registered<Explain> kExplain;

}  // namespace
}  // namespace heed::cli
