#include <heed/apps/cli/encoder_folder.h>
#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/output.h>

#include <cmath>

namespace heed::cli {
namespace {

class Similar final : public Command {
  Usage usage() override {
    return {.name = "similar",
            .section = Section::using_a_model,
            .summary = "Compare two texts by the cosine of their vectors",
            .flags = {{"MODEL", &folder_, kModelHelp},
                      inputs_.text_flag("The first text"),
                      {"OTHER", &other_, "The second text. In a line, a tab parts the two"},
                      inputs_.file_flag()},
            .examples = {R"(similar runs/bert "the cat sleeps" "a dog rests")", "similar runs/bert --file pairs.tsv"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.open(common);
    if (inputs_.is_argument() && !other_) throw UsageError("similar compares two texts; give TEXT and OTHER");
    folder_ = find_model(folder_);
    const auto opened = open_embedder(folder_);
    inputs_.for_each_batch([&](const std::vector<std::string>& lines) {
      std::vector<std::string> texts;
      for (const std::string& line : lines) {
        const auto [first, second] =
            other_ ? train::TextOrPair{line, data::decode_text(*other_, "OTHER", data::kDefaultEncoding,
                                                               data::TextForm::as_written)}
                   : split_at_tab(line);
        texts.insert(texts.end(), {first, second});
      }
      const auto vectors = opened.embed(texts);

      int64_t unpaired = 0;
      for (size_t i = 0; i < lines.size(); ++i) {
        const bool is_pair = other_ || lines[i].find('\t') != std::string::npos;
        unpaired += is_pair ? 0 : 1;
        const double cosine = is_pair ? train::cosine(vectors[2 * i], vectors[2 * i + 1]) : NAN;
        common.json ? print_json({{"cosine", cosine}}) : print_line("{}", is_pair ? fmt::format("{:.4f}", cosine) : "");
      }
      if (unpaired > 0) warn("{} of {} lines have no tab between two texts, and so no cosine", unpaired, lines.size());
    });
  }

  std::string folder_;
  Inputs inputs_;
  std::optional<std::string> other_;
};

const Registered<Similar> kSimilar;

}  // namespace
}  // namespace heed::cli
