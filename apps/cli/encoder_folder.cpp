#include <heed/apps/cli/encoder_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/encoder_scores.h>

namespace heed::cli {
namespace {

struct KindNames {
  std::string_view model, command;
};

KindNames names_of(nn::ModelKind kind) {
  switch (kind) {
    case nn::ModelKind::gpt2: return {"a GPT", "generate"};
    case nn::ModelKind::t5: return {"a T5 or a BART", "generate"};
    case nn::ModelKind::gpt2_classifier:
    case nn::ModelKind::bart_classifier:
    case nn::ModelKind::bert_classifier: return {"a classifier", "classify"};
    case nn::ModelKind::bert_tagger: return {"a tagger", "tag"};
    case nn::ModelKind::bert_body: return {"a BERT with no head", "embed"};
    default: return {"a masked language model", "fill"};
  }
}

// With no `wanted` kind, any BERT will do.
template <typename Load>
auto open_encoder(const std::string& folder, std::optional<nn::ModelKind> wanted, std::string_view trained_as,
                  Load load) {
  const nn::ModelKind kind = open_kind(folder);
  if (wanted ? kind != wanted : kind == nn::ModelKind::gpt2 || kind == nn::ModelKind::t5) {
    fail("{0} holds {1}, not {2}. Use it with `{3} {4}`, or make one with `{3} train {5}`", shell_quote(folder),
         names_of(kind).model, wanted ? names_of(*wanted).model : "a BERT", program_name(), names_of(kind).command,
         trained_as);
  }
  const auto model = load(folder, DType::f32);
  return OpenedEncoder<std::decay_t<decltype(model)>>{model, open_fitting_tokenizer(folder, model.config().vocabulary)};
}

}  // namespace

OpenedEncoder<nn::BertMaskedLm> open_masked_lm(const std::string& folder) {
  return open_encoder(folder, nn::ModelKind::bert_masked_lm, "bert", nn::load_bert_masked_lm);
}

OpenedEncoder<nn::BertClassifier> open_classifier(const std::string& folder) {
  return open_encoder(folder, nn::ModelKind::bert_classifier, "classifier", nn::load_bert_classifier);
}

OpenedEncoder<nn::BertTagger> open_tagger(const std::string& folder) {
  return open_encoder(folder, nn::ModelKind::bert_tagger, "tagger", nn::load_bert_tagger);
}

OpenedEncoder<nn::Bert> open_body(const std::string& folder) {
  return open_encoder(folder, std::nullopt, "bert", nn::load_bert);
}

train::TextOrPair split_at_tab(const std::string& line) {
  const size_t tab = line.find('\t');
  return {line.substr(0, tab), tab == std::string::npos ? "" : line.substr(tab + 1)};
}

void warn_of_unknown_characters(const data::Tokenizer& tokenizer, const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all.append(text) += ' ';
  // The characters that spell a mask need no tokens of their own.
  if (const auto mask = tokenizer.mask_id()) {
    const std::string& spelling = tokenizer.token(*mask);
    for (size_t at = 0; (at = all.find(spelling, at)) != std::string::npos;)
      all.replace(at, spelling.size(), spelling.size(), ' ');
  }
  encode_input(tokenizer, all);
}

void warn_of_truncation(int64_t truncated, size_t texts, const nn::BertConfig& config) {
  if (truncated > 0) warn("{}", train::describe_truncation(truncated, static_cast<int64_t>(texts), config.context));
}

}  // namespace heed::cli
