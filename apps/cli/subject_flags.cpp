#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/autograd/ops.h>

#include <cmath>

namespace heed::cli {

explain::Subject open_subject(const std::string& model, const explain::Example& example, const CommonFlags&) {
  explain::Example decoded = example;
  decoded.text = data::decode_text(example.text, "TEXT", data::kDefaultEncoding);
  if (example.target) decoded.target = data::decode_text(*example.target, "--target", data::kDefaultEncoding);
  open_kind(model);
  encode_input(open_tokenizer(model), decoded.text);  // for its warning
  return explain::open_subject(model, decoded);
}

std::vector<JsonField> gradient_summary(const explain::Trace& trace) {
  std::vector<JsonField> norms;
  for (const auto& [name, gradient] : trace.checkpoint_gradients())
    norms.push_back({name, std::sqrt(sum_of_squares(gradient).item())});
  return {{"loss", trace.loss()}, {"parameters", Json::object(norms)}};
}

}  // namespace heed::cli
