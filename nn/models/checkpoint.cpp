#include <heed/nn/detail/stored_model.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::nn {

ModelKind model_kind(const std::filesystem::path& folder) {
  detail::ConfigFile file(folder / "config.json");
  std::string type;
  std::vector<std::string> architectures;
  try {
    file.bind("model_type", type);
    file.bind("architectures", architectures);
  } catch (const Error& error) {
    fail("cannot load {}: {}", folder.string(), error.what());
  }
  if (type == "gpt2" || type == "heed-gpt") return ModelKind::gpt2;
  if (type == "t5" || type == "heed-t5") return ModelKind::t5;
  if (type != "bert" && type != "heed-bert")
    fail("cannot load {}: the model_type is \"{}\"; expected gpt2, bert or t5", folder.string(), type);
  const std::string head = architectures.empty() ? "" : architectures[0];
  if (head == "BertForSequenceClassification") return ModelKind::bert_classifier;
  return head == "BertForTokenClassification" ? ModelKind::bert_tagger : ModelKind::bert_masked_lm;
}

}  // namespace heed::nn
