#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/writing_flags.h>

#include <map>

namespace heed::cli {
namespace {

// Lines are written in batches, and printed together. A continuation takes longer than an answer.
constexpr size_t kPromptsAtOnce = 128, kSourcesAtOnce = 512;

class Generate final : public ModelCommand {
  Usage usage() override {
    auto all = flags("The prompt or source; for a model of running text, \"\" starts from the beginning", {},
                     Columns::Of::sources);
    writing_.add_sampling_flags(all);
    writing_.add_search_flags(all);
    return {.name = "generate",
            .section = Section::using_a_model,
            .summary = "Continue a text, reply to it or translate it",
            .flags = all,
            .examples = {R"(generate runs/stories "Once upon a time")",
                         R"(generate runs/stories "" --max-tokens 500 --seed 7)",
                         "generate runs/stories --file prompts.txt --temperature 0 --json",
                         "generate runs/translator --file english.csv --out both.csv --beams 4"}};
  }

  void run(const CommonFlags& common) override {
    const WritingOptions options = writing_.options();
    const Pipeline model = open(common, nn::HeadKind::next_token);
    const bool continues = model.continues_text();
    const InputForm form{.of_table = data::Wanted::sources,
                         .answers = {"prediction"},
                         .most_at_once = continues ? kPromptsAtOnce : kSourcesAtOnce};
    inputs_.for_each_batch(model.columns(), form, [&](const std::vector<std::string>& texts) {
      Drawing drawing{common.seed, &repeats_};
      if (continues && texts.size() == 1 && inputs_.prints_lines()) return stream(model, texts[0], options, drawing);
      const std::vector<Generated> all = inputs_.warned(model.generate_each(texts, options, drawing));
      int64_t unfinished = 0;
      for (size_t i = 0; i < texts.size(); ++i) {
        const bool has_ended = all[i].stop_reason == nn::StopReason::end_token;
        unfinished += has_ended ? 0 : 1;
        inputs_.answer({{all[i].text}}, shown((continues ? texts[i] : "") + all[i].text));
        if (common.json) print_written(all[i]);
        if (continues && inputs_.prints_lines()) note_stop(all[i]);
      }
      if (unfinished > 0 && !continues && !common.json)
        note("[{} of {} stopped at the limit of --max-tokens]", unfinished, all.size());
    });
  }

  std::string shown(const std::string& text) const {
    return data::printable(inputs_.are_lines() ? escape_line_breaks(text) : text);
  }

  // A text that is alone is printed as it is written.
  void stream(const Pipeline& model, const std::string& prompt, const WritingOptions& options, Drawing drawing) {
    std::string unprinted = prompt;
    drawing.on_text = [&](const std::string& piece) { print_text(shown(std::exchange(unprinted, "") + piece)); };
    const Warned<Generated> written = model.generate(prompt, options, drawing);
    print_text("\n");
    note_stop(inputs_.warned(written));
  }

  static void note_stop(const nn::Generation& written) {
    note("[stopped at token {}: {}]", written.ids.size(),
         written.stop_reason == nn::StopReason::end_token ? translated("the model ended the text")
                                                          : translated("the limit of --max-tokens"));
  }

  WritingFlags writing_;
  std::map<std::string, uint64_t> repeats_;
};

const Registered<Generate> kGenerate;

}  // namespace
}  // namespace heed::cli
