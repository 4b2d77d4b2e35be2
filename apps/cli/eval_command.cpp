#include <heed/apps/cli/columns.h>
#include <heed/apps/cli/eval_encoder.h>
#include <heed/apps/cli/eval_writer.h>
#include <heed/apps/cli/job_display.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/data_task.h>
#include <heed/apps/train/detail/unknown_characters.h>
#include <heed/apps/train/next_token.h>
#include <heed/data/corpus.h>

#include <cmath>

namespace heed::cli {
namespace {

class Eval final : public Command {
  Usage usage() override {
    std::vector<Flag> flags = {{"MODEL", &folder_, kModelHelp}, {"FILE", &file_, "The text or table, or toy:NAME"}};
    columns_.add_flags(flags);
    writing_.add_search_flags(flags);
    return {.name = "eval",
            .section = Section::using_a_model,
            .summary = "Score a model on a text, a table or CoNLL columns",
            .flags = flags,
            .examples = {"eval runs/poem another-poem.txt"}};
  }

  void run(const CommonFlags& common) override {
    writing_.check();
    const JobDisplay progress;
    const data::TableOptions reading = columns_.options(common, /*model_exists=*/true);
    folder_ = find_model(folder_);
    const nn::ModelKind kind = open_kind(folder_);
    if (kind != nn::ModelKind::gpt2 && kind != nn::ModelKind::encoder_decoder)
      return eval_encoder(folder_, file_, reading, common.json);
    if (kind == nn::ModelKind::gpt2 && !is_scored_on_replies(folder_, file_, reading)) return eval_on_text(common);
    eval_writer(folder_, file_, reading, writing_, common.json);
  }

  void eval_on_text(const CommonFlags& common) const {
    const auto [model, tokenizer] = open_model(folder_);
    const auto text = data::Corpus::read(file_, common.encoding, data::TextForm::as_written);
    const data::TokenIds ids = text.encode(tokenizer);
    if (ids.size() < 2) fail("{} is too short: it is one token, which leaves none to predict; give more text", file_);
    const std::string unknown = train::detail::describe_unknown_characters(tokenizer, text.sample(), file_);
    if (!unknown.empty()) warn("{}", unknown);

    // The first token is given, not predicted.
    const int32_t first = ids.read(0, 1)[0];
    const int64_t given =
        first == tokenizer.unknown_id() ? 1 : data::count_characters(data::StreamDecoder(tokenizer).push(first));
    const int64_t characters = text.characters() - given;
    const train::HeldOutText held_out(ids, model.config().context);
    const double loss = held_out.loss(model);
    if (!std::isfinite(loss)) fail("{}: the loss is {}, so the model's weights are damaged", folder_, loss);
    const double per_character = loss * held_out.targets() / characters;

    if (common.json) {
      return print_json({{"examples", held_out.windows()},
                         {"tokens", held_out.targets()},
                         {"loss", loss},
                         {"perplexity", std::exp(loss)},
                         {"loss_per_character", per_character}});
    }
    print_line("examples    {} windows, {} tokens", with_commas(held_out.windows()), with_commas(held_out.targets()));
    print_line("loss        {:.4f} nats a token, {:.4f} nats a character", loss, per_character);
    print_line("perplexity  {:.2f}", std::exp(loss));
  }

  std::string folder_, file_;
  Columns columns_;
  WritingFlags writing_;
};

const Registered<Eval> kEval;

}  // namespace
}  // namespace heed::cli
