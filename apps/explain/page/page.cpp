// Writes the graph and its numbers for the scripts in assets/page/, whose model.js says what each field is.
#include <heed/apps/explain/debugger/screen.h>
#include <heed/apps/explain/page.h>
#include <heed/apps/explain/page/data.h>
#include <heed/apps/explain/page/graph.h>
#include <heed/apps/explain/texts.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>

#include <bit>
#include <cmath>
#include <unordered_map>

namespace heed::explain {
namespace {

using debugger::norm_of;

constexpr int64_t kMostNumbers = 1'650'000;  // at 16/3 characters each, this leaves a page under 10 MB

// Of the numbers' little-endian bytes.
std::string base64_of(std::vector<float> numbers) {
  const char* const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  static_assert(std::endian::native == std::endian::little);
  const size_t size = sizeof(float) * numbers.size();
  std::string text((size + 2) / 3 * 4, 0);
  numbers.push_back(0);  // the last three bytes may go past the end
  const auto* in = reinterpret_cast<const unsigned char*>(numbers.data());
  for (char *out = text.data(), *end = out + text.size(); out < end; in += 3, out += 4) {
    const uint32_t bits = in[0] << 16 | in[1] << 8 | in[2];
    out[0] = digits[bits >> 18], out[1] = digits[bits >> 12 & 63], out[2] = digits[bits >> 6 & 63],
    out[3] = digits[bits & 63];
  }
  text.resize((4 * size + 2) / 3);
  return text;
}

class PageWriter {
 public:
  PageWriter(const Trace& trace, int64_t widest) : trace_(trace), graph_(trace) { graph_.cut_to(kMostNumbers, widest); }

  Json data(const std::string& title) {
    const Subject& subject = trace_.subject();
    std::vector<Json> axes, nodes, questions, parameters;
    for (const PageAxis& axis : graph_.axes) axes.emplace_back(json_of(axis));
    for (const PageNode& node : graph_.nodes) nodes.emplace_back(json_of(node));
    for (const std::vector<int32_t>& likeliest : graph_.likeliest) {
      const auto [token, answer] = subject.questions[questions.size()];
      questions.emplace_back(Json::object({{"token", token}, {"answer", answer}, {"likeliest", likeliest}}));
    }
    for (const auto& [name, gradient] : trace_.checkpoint_gradients())
      parameters.emplace_back(Json::object({{"name", name}, {"shape", gradient.shape()}, {"norm", norm_of(gradient)}}));
    return Json::object({{"title", title},
                         {"text", subject.text},
                         {"isFormula", graph_.is_formula()},
                         {"kind", name_of(subject.kind)},
                         {"predicted", subject.answers_are_predicted},
                         {"wanted", subject.wanted},
                         {"loss", trace_.loss()},
                         {"questions", questions},
                         {"parameters", parameters},
                         {"axes", axes},
                         {"nodes", nodes},
                         {"numbers", numbers_}});
  }

 private:
  Json json_of(const PageAxis& axis) const {
    const std::map<std::string_view, Dimension> named{{"tokens", Dimension::tokens},
                                                      {"written", Dimension::written},
                                                      {"questions", Dimension::questions},
                                                      {"vocabulary", Dimension::vocabulary},
                                                      {"classes", Dimension::classes}};
    std::vector<std::string> labels;
    if (named.contains(axis.kind)) {
      for (const int32_t position : axis.kept) labels.push_back(trace_.label(named.at(axis.kind), position));
    }
    return Json::object(
        {{"kind", axis.kind}, {"size", axis.size}, {"heads", axis.heads}, {"kept", axis.kept}, {"labels", labels}});
  }

  Json json_of(const PageNode& node) {
    const Value& value = trace_[node.place];
    // The engine works with the logarithms of the probabilities, and so has no gradient for these.
    const bool is_logs = node.op == "probabilities";
    const Tensor gradient = is_logs ? Tensor() : value.gradient;
    std::vector<int64_t> shares;
    shares.reserve(node.inputs.size());
    for (const int64_t input : node.inputs) {
      const PageNode& read = graph_.nodes[input];
      shares.push_back(read.readers > 1 ? store(graph_.passed(node, input), read) : -1);
    }
    const bool has_token_rows = gradient && node.op != "parameter" && gradient.rank() == 2;
    return Json::object(
        {{"op", node.op},
         {"path", node.op == "parameter" ? value.name : value.module},
         {"order", node.place},
         {"name", node.plain.name},
         {"formula", node.plain.formula},
         {"gradientRule", node.plain.gradient_rule},
         {"inputs", node.inputs},
         {"parts", node.parts},
         {"rows", node.rows},
         {"columns", node.columns},
         {"heads", node.heads},
         {"constant", node.constant},
         {"ids", node.ids},
         {"learns", node.learns},
         {"value", store(is_logs ? exp(value.value) : value.value, node)},
         {"gradient", store(gradient, node)},
         {"shares", shares},
         {"norm", norm_of(gradient)},
         {"rowNorms", has_token_rows ? sqrt(sum(square(gradient), 1)).to_vector<double>() : std::vector<double>()}});
  }

  // The place in numbers_ of the node's slice of x, or -1 for no tensor. Many are equal: a sum passes its gradient on.
  int64_t store(const Tensor& x, const PageNode& node) {
    if (!x) return -1;
    const PageAxis &rows = graph_.axes[node.rows], &columns = graph_.axes[node.columns];
    Tensor kept = x;
    if (node.op == "constant" && columns.heads > 1)
      kept = concat(std::vector(columns.heads, x), 1);  // the same for each
    if (node.heads == 0) {
      kept = lookup(reshape(kept, {rows.size, columns.size}), tensor(rows.kept));
      kept = transpose(lookup(transpose(kept), tensor(columns.kept)));
    }
    const auto [entry, is_new] = stored_.emplace(base64_of(kept.to_vector()), std::ssize(numbers_));
    if (is_new) numbers_.emplace_back(entry->first);
    return entry->second;
  }

  const Trace& trace_;
  PageGraph graph_;
  std::unordered_map<std::string, int64_t> stored_;
  std::vector<Json> numbers_;
};

}  // namespace

Json pass_data(Trace& trace, const std::string& title, int64_t widest) {
  const Subject& subject = trace.subject();
  if (const int64_t tokens = std::max(std::ssize(subject.tokens), std::ssize(subject.written)); tokens > kMaxPageTokens)
    fail("a page shows at most {} tokens, but the text has {}; shorten it", kMaxPageTokens, tokens);
  if (!std::isfinite(trace.loss()))
    fail("the loss is {}, so there is no gradient to show; check the weights", trace.loss());
  trace.finish();
  return PageWriter(trace, widest).data(title);
}

HtmlPage page_frame(const std::string& title, Language language) {
  return {.title = title,
          .language = language,
          .styles = {"base.css", "page/layout.css", "page/map.css", "page/numbers.css"},
          .scripts = {"base.js", "page/model.js", "page/forward.js", "page/backward.js", "page/stages.js",
                      "page/formulas.js", "page/panel.js", "page/inspector.js", "page/map.js", "page/walk.js",
                      "page/attention.js", "page/ranking.js", "page/summaries.js", "page/main.js"},
          .data = Json::object({{"texts", Texts("page", language).to_json()}})};
}

std::string to_page(Trace& trace, const PageOptions& options) {
  HtmlPage page = page_frame(options.title + " · heed explain", options.language);
  page.data.add("pass", pass_data(trace, options.title));
  return to_html(page);
}

}  // namespace heed::explain
