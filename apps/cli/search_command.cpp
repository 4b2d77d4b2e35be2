#include <heed/apps/cli/inputs.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::cli {
namespace {

class Search final : public Command {
  struct Match {
    int64_t row;  // from 1, without a table's header
    std::string text;
    double cosine;
  };

  Usage usage() override {
    std::vector<Flag> flags{{"MODEL", &folder_, kModelHelp},
                            {"FILE", &file_, "A table, or one text a line"},
                            {"QUERY", &query_, "What to look for"},
                            {"--top-k", &top_k_, "How many to show", at_least(1)}};
    inputs_.add_column_flags(flags);
    return {.name = "search",
            .section = Section::using_a_model,
            .summary = "Find the lines or rows that are nearest in meaning to a query",
            .flags = flags,
            .examples = {R"(search sentence-transformers/all-MiniLM-L6-v2 faq.csv "I lost my card")"}};
  }

  void run(const CommonFlags& common) override {
    const std::string query = data::decode_text(query_, "QUERY");
    if (data::is_blank(query)) throw UsageError("QUERY: expected a text, got nothing");
    inputs_.read_from(file_);
    inputs_.check(common);
    const Pipeline model = open_model(folder_, nn::HeadKind::none);
    const Embedded wanted = inputs_.warned(model.embed(query));

    std::vector<Match> best;
    int64_t row = 0;
    inputs_.for_each_batch({}, {.of_table = data::Wanted::single_inputs}, [&](const std::vector<std::string>& texts) {
      const auto vectors = inputs_.warned(model.embed_each(texts));
      for (size_t i = 0; i < texts.size(); ++i)
        if (++row; !data::is_blank(texts[i])) best.push_back({row, texts[i], cosine(wanted, vectors[i])});
      std::ranges::sort(best, {}, [](const Match& match) { return std::pair(-match.cosine, match.row); });
      best.resize(std::min<size_t>(best.size(), top_k_));
    });
    if (best.empty()) fail("{} has no text to search", file_);

    const auto json_of = [](const Match& match) {
      return Json::object({{"row", match.row}, {"text", match.text}, {"cosine", match.cosine}});
    };
    if (common.json) return print_json({{"matches", Json::array(transformed(best, json_of))}});
    for (const Match& match : best)
      print_line("{:.4f}\t{}\t{}", match.cosine, match.row, data::on_one_line(match.text));
  }

  std::string folder_, file_, query_;
  int64_t top_k_ = 5;
  Inputs inputs_;
};

const Registered<Search> kSearch;

}  // namespace
}  // namespace heed::cli
