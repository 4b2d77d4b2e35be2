#include <heed/apps/cli/inputs.h>

#include <cmath>

namespace heed::cli {
namespace {

class Similar final : public ModelCommand {
  Usage usage() override {
    return {.name = "similar",
            .section = Section::using_a_model,
            .summary = "Compare two texts by the cosine of their vectors",
            .flags = flags("The first text", {{"OTHER", &other_, "The second text. In a line, a tab parts the two"}}),
            .examples = {R"(similar runs/bert "the cat sleeps" "a dog rests")", "similar runs/bert --file pairs.tsv"}};
  }

  void run(const CommonFlags& common) override {
    if (inputs_.is_argument() && !other_) throw UsageError("similar compares two texts; give TEXT and OTHER");
    const Pipeline model = open(common, nn::HeadKind::none);
    const InputForm form{
        .of_table = data::Wanted::input_pairs, .answers = {"cosine"}, .tab_parts_pair = true, .second = other_};
    inputs_.for_each_pair_batch(model.columns(), form, [&](const std::vector<TextOrPair>& pairs) {
      std::vector<std::string> texts;
      for (const auto& [first, second] : pairs) texts.insert(texts.end(), {first, second});
      const auto vectors = inputs_.warned(model.embed_each(texts));

      int64_t unpaired = 0;
      for (size_t i = 0; i < pairs.size(); ++i) {
        const bool is_pair = other_ || !pairs[i].second.empty();
        unpaired += is_pair || pairs[i].text.empty() ? 0 : 1;
        const double cosine = is_pair ? heed::cosine(vectors[2 * i], vectors[2 * i + 1]) : NAN;
        inputs_.answer({number_cell(cosine)}, is_pair ? fmt::format("{:.4f}", cosine) : "");
        if (common.json) print_json({{"cosine", cosine}});
      }
      if (unpaired > 0) warn("{} of {} lines have no tab between two texts, and so no cosine", unpaired, pairs.size());
    });
  }

  std::optional<std::string> other_;
};

const Registered<Similar> kSimilar;

}  // namespace
}  // namespace heed::cli
