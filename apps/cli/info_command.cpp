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

// A row for each module. The layers are all alike, so those after the first get one row each.
std::vector<Row> rows_of(const NamedTensors& parameters) {
  constexpr std::string_view kLayers = "layers.";
  std::vector<Row> rows;
  for (const auto& [path, tensor] : parameters) {
    const bool is_later_layer = path.starts_with(kLayers) && !path.starts_with("layers.0.");
    const std::string name = path.substr(0, is_later_layer ? path.find('.', kLayers.size()) : path.rfind('.'));
    if (rows.empty() || rows.back().name != name) rows.push_back({name, is_later_layer ? "as layers.0" : ""});
    Row& row = rows.back();
    if (!is_later_layer) row.shapes += (row.shapes.empty() ? "" : " + ") + to_string(tensor.shape());
    row.parameters += tensor.size();
  }
  return rows;
}

void describe_model(const nn::Gpt2& model, bool json) {
  const nn::Gpt2Config& config = model.config();
  if (json) {
    std::vector<Json> tensors;
    for (const auto& [name, tensor] : model.parameters())
      tensors.push_back(Json::object({{"name", name}, {"shape", tensor.shape()}, {"parameters", tensor.size()}}));
    return print_json({{"architecture", "gpt2"},
                       {"parameters", model.parameter_count()},
                       {"layers", config.layers},
                       {"heads", config.heads},
                       {"width", config.width},
                       {"context", config.context},
                       {"vocabulary", config.vocabulary},
                       {"tensors", Json::array(tensors)}});
  }
  print_line("GPT-2: layers {}, heads {}, width {}, context {}, vocabulary {}\n", config.layers, config.heads,
             config.width, config.context, with_commas(config.vocabulary));
  std::vector<Row> rows = rows_of(model.parameters());
  rows.push_back({"parameters in all", "", model.parameter_count()});
  for (const Row& row : rows) print_line("{:<36} {:<22} {:>12}", row.name, row.shapes, with_commas(row.parameters));
}

class Info final : public Command {
  Usage usage() override {
    return {.name = "info",
            .summary = "Describe this processor's kernels, or a model's layers",
            .flags = {{"MODEL", &folder_, kModelHelp}},
            .examples = {"info", "info runs/stories"}};
  }

  void run(const CommonFlags& common) override {
    folder_ ? describe_model(open_weights(*folder_), common.json) : describe_machine(common.json);
  }

  std::optional<std::string> folder_;
};

const Registered<Info> kInfo;

}  // namespace
}  // namespace heed::cli
