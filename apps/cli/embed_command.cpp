#include <heed/apps/cli/encoder_folder.h>
#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/output.h>

namespace heed::cli {
namespace {

class Embed final : public Command {
  Usage usage() override {
    return {.name = "embed",
            .section = Section::using_a_model,
            .summary = "Turn a text into a vector: a BERT's vectors for its tokens, pooled",
            .flags = {{"MODEL", &folder_, kModelHelp}, inputs_.text_flag("The text"), inputs_.file_flag()},
            .examples = {R"(embed runs/bert "time flies")", "embed runs/bert --file lines.txt --json"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.open(common);
    folder_ = find_model(folder_);
    const auto opened = open_embedder(folder_);
    inputs_.for_each_batch([&](const std::vector<std::string>& texts) {
      for (const train::Embedded& result : opened.embed(texts)) {
        if (common.json) {
          print_json({{"vector", result.vector}});
          continue;
        }
        std::string line;
        for (const float number : result.vector) line += fmt::format("{}{:.6g}", line.empty() ? "" : " ", number);
        print_line("{}", line);
      }
    });
  }

  std::string folder_;
  Inputs inputs_;
};

const Registered<Embed> kEmbed;

}  // namespace
}  // namespace heed::cli
