#include <heed/apps/bench/machine.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/autograd/print.h>
#include <heed/autograd/runtime.h>

#include <fmt/format.h>

namespace heed::cli {
namespace {

void describe_machine(bool json) {
  const std::string kernels = kernels_in_use();
  if (json) {
    return print_json({{"version", HEED_VERSION},
                       {"processor", bench::processor_name()},
                       {"kernels", kernels},
                       {"available_kernels", available_kernels()},
                       {"threads", threads()},
                       {"precision", precision_name()},
                       {"native_bf16", has_native_bf16()}});
  }
  print_line("version    {}", HEED_VERSION);
  print_line("processor  {}", bench::processor_name());
  print_line("kernels    {} (HEED_KERNELS can be {})", kernels, fmt::join(available_kernels(), ", "));
  print_line("threads    {}", threads());
  print_line("precision  {} (bf16 runs in {})", precision_name(), has_native_bf16() ? "hardware" : "software");
}

// A line of the table of parameters.
struct Row {
  std::string name, shapes;
  int64_t parameters = 0;
};

// A row for each module. A stack's layers are all alike, so those after the first get one row each.
std::vector<Row> rows_of(const NamedTensors& parameters) {
  constexpr std::string_view kLayers = "layers.";
  std::vector<Row> rows;
  for (const auto& [path, tensor] : parameters) {
    const size_t stack = path.find(kLayers);
    const bool is_later_layer = stack != std::string::npos && path[stack + kLayers.size()] != '0';
    const std::string name = path.substr(0, is_later_layer ? path.find('.', stack + kLayers.size()) : path.rfind('.'));
    if (rows.empty() || rows.back().name != name) rows.push_back({name, is_later_layer ? "as layers.0" : ""});
    Row& row = rows.back();
    if (!is_later_layer) row.shapes += (row.shapes.empty() ? "" : " + ") + to_string(tensor.shape());
    row.parameters += tensor.size();
  }
  return rows;
}

struct Description {
  std::string architecture, title;
  int64_t layers, heads, width, context, vocabulary, parameter_count;
  NamedTensors parameters;
  std::vector<std::string> labels = {};
};

template <typename Model>
Description description_of(const Model& model, const char* architecture, const char* title) {
  const auto& config = model.config();
  Description description{architecture,      title,          config.layers,     config.heads,
                          config.width,      config.context, config.vocabulary, model.parameter_count(),
                          model.parameters()};
  if constexpr (requires { config.labels; }) description.labels = config.labels;
  return description;
}

Description description_of(const nn::EncoderDecoder& model) {
  const nn::EncoderDecoderConfig& config = model.config();
  const bool is_t5 = config.family == nn::EncoderDecoderFamily::t5;
  Description description = description_of(model, is_t5 ? "t5" : "bart", is_t5 ? "T5" : "BART");
  const bool is_even = config.decoder_layers == 0 || config.decoder_layers == config.layers;
  description.title +=
      is_even ? ", in each half" : fmt::format(" with a decoder of depth {}; its encoder", config.decoder_layers);
  return description;
}

Description description_of(const std::string& folder) {
  using enum nn::ModelKind;
  switch (open_kind(folder)) {
    case gpt2: return description_of(nn::load_gpt2(folder), "gpt2", "GPT-2");
    case gpt2_classifier:
      return description_of(nn::load_gpt2_classifier(folder), "gpt2-classifier", "GPT-2 classifier");
    case t5: return description_of(nn::load_encoder_decoder(folder));
    case bart_classifier:
      return description_of(nn::load_bart_classifier(folder), "bart-classifier", "BART classifier, in each half");
    case bert_classifier: return description_of(nn::load_bert_classifier(folder), "bert-classifier", "BERT classifier");
    case bert_tagger: return description_of(nn::load_bert_tagger(folder), "bert-tagger", "BERT tagger");
    case bert_body: return description_of(nn::load_bert(folder), "bert-body", "BERT with no head");
    case bert_masked_lm: break;
  }
  return description_of(nn::load_bert_masked_lm(folder), "bert", "BERT");
}

void describe_model(const Description& model, bool json) {
  if (json) {
    std::vector<Json> tensors;
    for (const auto& [name, tensor] : model.parameters)
      tensors.push_back(Json::object({{"name", name}, {"shape", tensor.shape()}, {"parameters", tensor.size()}}));
    return print_json({{"architecture", model.architecture},
                       {"parameters", model.parameter_count},
                       {"layers", model.layers},
                       {"heads", model.heads},
                       {"width", model.width},
                       {"context", model.context},
                       {"vocabulary", model.vocabulary},
                       {"labels", model.labels},
                       {"tensors", Json::array(tensors)}});
  }
  print_line("{}: layers {}, heads {}, width {}, context {}, vocabulary {}", model.title, model.layers, model.heads,
             model.width, model.context, with_commas(model.vocabulary));
  if (!model.labels.empty()) print_line("labels: {}", fmt::join(model.labels, ", "));
  print_line("");
  std::vector<Row> rows = rows_of(model.parameters);
  rows.push_back({"parameters in all", "", model.parameter_count});
  for (const Row& row : rows) print_line("{:<42} {:<22} {:>12}", row.name, row.shapes, with_commas(row.parameters));
}

class Info final : public Command {
  Usage usage() override {
    return {.name = "info",
            .summary = "Describe this processor's kernels, or a model's layers",
            .flags = {{"MODEL", &folder_, kModelHelp}},
            .examples = {"info", "info runs/stories"}};
  }

  void run(const CommonFlags& common) override {
    folder_ ? describe_model(description_of(find_model(*folder_)), common.json) : describe_machine(common.json);
  }

  std::optional<std::string> folder_;
};

const Registered<Info> kInfo;

}  // namespace
}  // namespace heed::cli
