#include <heed/apps/cli/encoder_folder.h>
#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/output.h>

namespace heed::cli {
namespace {

class Tag final : public Command {
  Usage usage() override {
    return {
        .name = "tag",
        .section = Section::using_a_model,
        .summary = "Find the entities in a text, or give each word its tag",
        .flags = {{"MODEL", &folder_, kModelHelp}, inputs_.text_flag("The text, of any length"), inputs_.file_flag()},
        .examples = {R"(tag runs/names "Lan lives in Huế")", "tag runs/names --file news.txt --json"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.open(common, data::TextForm::as_written);
    folder_ = find_model(folder_);
    const auto opened = open_tagger(folder_);
    inputs_.for_each_batch([&](const std::vector<std::string>& texts) {
      warn_of_unknown_characters(opened.tokenizer, texts);
      for (const auto& spans : train::tag(opened.model, opened.tokenizer, texts, kAsTyped)) {
        std::vector<Json> entities;
        std::string line;
        for (const auto& [text, tag, offsets] : spans) {
          entities.push_back(
              Json::object({{"text", text}, {"tag", tag}, {"start", offsets.begin}, {"end", offsets.end}}));
          line += fmt::format("{}[{}: {}]", line.empty() ? "" : " ", tag, text);
        }
        common.json ? print_json({{"entities", Json::array(entities)}}) : print_line("{}", line);
        if (spans.empty() && !common.json && !inputs_.are_lines()) note("[no entity]");
      }
    });
  }

  std::string folder_;
  Inputs inputs_;
};

const Registered<Tag> kTag;

}  // namespace
}  // namespace heed::cli
