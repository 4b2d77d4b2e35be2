// A BERT that learns to guess the tokens hidden in a text.
#include <heed/apps/train/detail/tasks/encoder_objectives.h>
#include <heed/apps/train/detail/tasks/encoder_task.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/data/labels.h>

#include <algorithm>

namespace heed::train::detail {
namespace {

class BertTask final : public EncoderTask<nn::BertMaskedLm, MaskedTokens, std::vector<int32_t>> {
 public:
  BertTask(EncoderPlan plan, Record identity, TaskSummary summary, std::vector<std::vector<int32_t>> valid)
      : EncoderTask(std::move(plan), std::move(identity), std::move(summary), std::move(valid)) {
    summary_.command = "fill";
    summary_.loss_unit = "a masked token";
    summary_.example = with_one_mask(some_rows(1)[0]).input;
  }

  Findings findings(double /*seconds*/) const override {
    Findings findings;
    for (const std::vector<int32_t>& ids : some_rows(kEncoderSamples)) {
      Findings::Sample sample = with_one_mask(ids);
      const auto filled = fill_masks(model_, tokenizer_, {sample.input}, 3);
      if (filled[0].size() != 1) continue;  // the text itself spells a mask
      for (const Guess& guess : filled[0][0]) {
        sample.output += fmt::format("{}{} {:.2f}", sample.output.empty() ? "" : ", ", guess.token, guess.probability);
      }
      findings.samples.push_back(sample);
    }
    return findings;
  }

 private:
  // The start of an example, with its longest token masked.
  Findings::Sample with_one_mask(std::vector<int32_t> ids) const {
    constexpr size_t kMostTokensShown = 20;
    std::erase_if(ids, [&](int32_t id) { return tokenizer_.is_special(id); });
    ids.resize(std::min(ids.size(), kMostTokensShown));
    const auto is_shorter = [&](int32_t a, int32_t b) {
      return tokenizer_.token(a).size() < tokenizer_.token(b).size();
    };
    int32_t& longest = *std::max_element(ids.begin(), ids.end(), is_shorter);
    const int32_t hidden = std::exchange(longest, tokenizer_.mask_id().value_or(0));
    return {tokenizer_.decode(ids), "", tokenizer_.readable_token(hidden)};
  }
};

std::string as_lines(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines.append(text) += '\n';
  return lines;
}

// A table gives its cells, and any other file is one text.
SplitRows<std::string> read_texts(const Request& request) {
  const DataFiles& files = request.files;
  const auto read = [&](const std::string& file) {
    if (data::is_table(file, files.reading)) return data::read_text_column(file, files.reading);
    std::string text = data::read_text(file, files.reading.encoding, files.reading.form);
    std::string description = fmt::format("{}: {} characters", file, with_commas(data::count_characters(text)));
    return data::Table<std::string>{{std::move(text)}, std::move(description), {}};
  };
  if (!files.valid.empty() || data::is_table(files.train, files.reading)) {
    return read_rows<std::string>(request, read,
                                  [&](const auto& all) { return data::split_rows(std::ssize(all), request.seed()); });
  }
  const data::Table<std::string> whole = read(files.train);
  const auto [train, valid] = data::split_between_lines(whole.rows[0]);
  return {{std::string(train)}, {std::string(valid)}, {whole.description}};
}

}  // namespace

std::unique_ptr<DataTask> make_bert_task(const Request& request) {
  const DataFiles& files = request.files;
  const SplitRows<std::string> texts = read_texts(request);
  const std::string train_lines = as_lines(texts.train), valid_lines = as_lines(texts.valid);
  // The tokenizer learns from the whole file, so that none of its characters is unknown.
  EncoderPlan plan = plan_encoder(request, nn::ModelKind::bert_masked_lm, {},
                                  files.valid.empty() ? train_lines + valid_lines : train_lines);
  auto& [settings, tokenizer, base, weights] = plan.origin;

  // Long lines are cut to fit, so nothing is lost to a short context, and attention stays cheap.
  constexpr int64_t kUsualBertContext = 128;
  const int64_t context = pick(settings.context, base.context > 0 ? base.context : kUsualBertContext);
  for (std::vector<int32_t>& ids : masked_lm_examples(texts.train, tokenizer, context))
    plan.examples.push_back({std::move(ids)});
  auto valid = masked_lm_examples(texts.valid, tokenizer, std::max(context, base.context));
  for (const std::vector<int32_t>& ids : valid) plan.valid_tokens += std::ssize(ids);
  if (plan.examples.empty() || valid.empty()) {
    fail(
        "{} is too short: training and validation each need a word that the tokenizer knows; give more text, or for "
        "text without spaces --tokenizer bpe",
        plan.examples.empty() || files.valid.empty() ? files.train : files.valid);
  }
  if (!files.valid.empty()) request.warn(describe_unknown_characters(tokenizer, valid_lines, files.valid));
  finish_plan(plan, request);

  Record identity{
      {"kind", "bert"}, {"training text", fingerprint(train_lines)}, {"validation text", fingerprint(valid_lines)}};
  TaskSummary summary = summarise(plan, std::ssize(valid), texts.descriptions);
  return std::make_unique<BertTask>(std::move(plan), std::move(identity), std::move(summary), std::move(valid));
}

}  // namespace heed::train::detail
