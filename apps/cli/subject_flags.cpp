#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/apps/explain/html_page.h>
#include <heed/autograd/ops.h>

#include <unistd.h>

#include <cmath>

namespace heed::cli {

std::string model_or_example_help() {
  return tr("A model, or an example: {}", data::joined(explain::example_names(), ", "));
}

std::string chosen_example(const std::string& name, const std::optional<std::string>& target) {
  const std::vector<std::string> names = explain::example_names();
  if (std::ranges::count(names, name) == 0)
    throw UsageError(
        tr("expected an example ({}), or a MODEL and a TEXT; got only \"{}\"", data::joined(names, ", "), name));
  if (target) throw UsageError("--target is for a MODEL and a TEXT; an example has its own");
  return name;
}

explain::Subject open_subject(const std::string& model, const explain::SubjectText& example) {
  explain::SubjectText decoded = example;
  decoded.text = data::decode_text(example.text, "TEXT");
  if (example.target) decoded.target = data::decode_text(*example.target, "--target");
  const UsePrecision exact(Precision::f32);  // int8 would freeze the weights
  const Pipeline opened = open_model(model);
  if (opened.config().head == nn::HeadKind::none) decoded.pooling = opened.recipe().pooling;
  explain::Subject subject = explain::subject_of(opened.model(), opened.tokenizer(), decoded);
  std::vector<std::string> texts{decoded.text};
  if (traits_of(opened.config().head).scores_tokens && decoded.target) texts.push_back(*decoded.target);
  announce("", describe_unknown_text(opened.tokenizer(), texts));
  return subject;
}

std::filesystem::path page_file(const std::string& out) {
  namespace fs = std::filesystem;
  std::error_code ignored;  // a path that cannot be looked into fails the checks
  if (out.ends_with('/') || (fs::exists(out, ignored) && !fs::is_regular_file(out, ignored)))
    fail("--out {} is not a plain file; name one, such as page.html", shell_quote(out));
  const fs::path file = fs::weakly_canonical(fs::absolute(out, ignored), ignored);  // a link stays a link
  if (!fs::is_directory(file.parent_path(), ignored))
    fail("--out {}: there is no such folder; make it first", shell_quote(out));
  if (access(file.parent_path().c_str(), W_OK) != 0)
    fail("--out {}: its folder cannot be written to; choose another", shell_quote(out));
  if (fs::exists(file, ignored) && !fs::is_empty(file, ignored) && !explain::is_own_page(file))
    fail("--out {} exists, and is no page of `explain`, `learn` or `report`; name another file, or remove it",
         shell_quote(out));
  return file;
}

std::vector<JsonField> gradient_summary(const explain::Trace& trace) {
  std::vector<JsonField> norms;
  for (const auto& [name, gradient] : trace.checkpoint_gradients())
    norms.push_back({name, std::sqrt(sum_of_squares(gradient).item())});
  return {{"loss", trace.loss()}, {"parameters", Json::object(norms)}};
}

}  // namespace heed::cli
