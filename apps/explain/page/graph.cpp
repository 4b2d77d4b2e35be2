#include <heed/apps/explain/page/graph.h>
#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/data/text/strings.h>

#include <algorithm>

namespace heed::explain {
namespace {

using data::is_one_of;

constexpr int64_t kLikeliestShown = 5;

std::vector<int32_t> first_ids(int64_t count) { return arange(count).to_vector<int32_t>(); }

std::vector<int32_t> slice_of(const PageAxis& axis, int64_t keep) {
  if (is_one_of(axis.kind, "tokens written questions heads")) keep = axis.size;
  const int64_t halves = axis.is_paired ? 2 : 1, runs = axis.heads * halves;
  const int64_t each = axis.size / runs,
                taken = std::min(each, (axis.kind == "head_channels" ? keep / 2 : keep) / halves);
  std::set<int32_t> kept = axis.needed;
  for (int64_t i = 0; i < runs * taken; ++i) kept.insert(static_cast<int32_t>(i / taken * each + i % taken));
  return {kept.begin(), kept.end()};
}

}  // namespace

PageGraph::PageGraph(const Trace& trace) : trace_(trace) {
  axis("one", 1);  // the first, and so a node's default
  add(loss());
  axis("tokens", std::ssize(trace.subject().tokens));  // for the header, even if no matrix has them
}

void PageGraph::cut_to(int64_t numbers, int64_t widest) {
  for (const int64_t keep : {INT32_MAX, 512, 256, 128, 64, 32, 16, 8}) {
    for (PageAxis& each : axes) each.kept = slice_of(each, std::min(keep, widest));
    int64_t count = 0;
    for (const PageNode& node : nodes) {
      const int64_t copies = 2 + (node.readers > 1 ? node.readers : 0);  // the value, the gradient, and its shares
      count += copies * std::max<int64_t>(node.heads, 1) * std::ssize(axes[node.rows].kept) *
               std::ssize(axes[node.columns].kept);
    }
    if (count <= numbers) return;
  }
}

Tensor PageGraph::passed(const PageNode& node, int64_t input) const {
  std::set<int64_t> seen;
  for (const int64_t outside : node.inputs) seen.insert(nodes[outside].place);
  Tensor total;
  for (std::vector<int64_t> within{node.place}; !within.empty();) {
    const Value& operation = trace_[within.back()];
    within.pop_back();
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      const int64_t place = operation.inputs[i];
      if (place == nodes[input].place) total = total ? total + operation.passed[i] : operation.passed[i];
      if (seen.insert(place).second) within.push_back(place);
    }
  }
  return total;
}

int64_t PageGraph::node_at(int64_t place) {
  if (!node_of_place_.contains(place)) {
    const int64_t node = add(describe(place));
    node_of_place_[place] = node;
  }
  return node_of_place_[place];
}

// The node that ends at this place. A formula that is not written as nn/ writes it gives a plain one.
PageNode PageGraph::describe(int64_t place) {
  const Value& value = trace_[place];
  if (value.kind != Value::Kind::operation) {
    PageNode leaf{.op = value.kind == Value::Kind::parameter ? "parameter" : "constant", .place = place};
    const Dimension rows = value.value.rank() == 2 ? value.dimensions[0] : Dimension::plain;
    if (value.kind == Value::Kind::parameter && (rows == Dimension::tokens || rows == Dimension::questions))
      leaf.rows = axis(rows == Dimension::tokens ? "tokens" : "questions", value.value.shape(0)),
      leaf.columns = axis_of(place, 1);
    return leaf;
  }

  const std::string_view region = value.region.op.name;
  if (region == kernel::Linear::op.name) {
    const int64_t product = value.name == "add" ? value.inputs[0] : place;
    if (trace_[product].name == "matmul" && trace_[trace_[product].inputs[1]].name == "transpose")
      return linear(place, product);
  } else if (region == kernel::Attention::op.name) {
    if (const auto node = of_attention(place)) return *node;
  } else if (!region.empty()) {
    const std::vector<int64_t> operations = region_to(place);
    for (const int64_t at : operations) {
      const std::string& op = trace_[at].name;
      if (op == "sqrt" && (region == kernel::LayerNorm::op.name || region == kernel::RmsNorm::op.name))
        return norm(place, operations, at);
      if (op == "add" && region == kernel::Rotary::op.name && trace_[at].value.rank() == 4) return rotary(place, at);
    }
    return plain(place, value.region.op, operations);
  }
  if (const auto node = of_arithmetic(place)) return *node;
  if (const auto node = of_primitive(place)) return *node;
  return plain(place, {value.name, value.formula, value.gradient_rule}, {place});
}

std::optional<PageNode> PageGraph::of_attention(int64_t place) {
  const int64_t source = behind_views(place);
  const Value& value = trace_[source];
  if (value.value.rank() != 4 || value.inputs.empty()) return {};
  const Value& first = trace_[value.inputs[0]];
  if (value.name == "multiply" && first.name == "matmul" && trace_[value.inputs[1]].value.size() == 1) {
    PageNode node = scores(place, value.inputs[0]);
    node.constant = trace_[value.inputs[1]].value.item();
    return node;
  }
  if (nodes[node_at(value.inputs[0])].heads == 0) return {};
  if (value.name == "matmul") return weighted_sum(place, source);
  if (value.name == "where") return like_first("mask", place, {value.inputs[0]});
  if (is_one_of(value.name, "add softmax")) return like_first(value.name, place, value.inputs);
  return {};
}

// The steps of a formula that is no model, such as a * b + c.
std::optional<PageNode> PageGraph::of_arithmetic(int64_t place) {
  const Value& value = trace_[place];
  const Shape& shape = trace_[value.inputs[0]].value.shape();
  if (!is_formula() || !is_one_of(value.name, "add subtract multiply square tanh sum")) return {};
  if (trace_[value.inputs.back()].value.shape() != shape ||
      (value.name == "sum" && (value.value.rank() > 0 || shape.size() != 2 || shape[0] != 1)))
    return {};
  if (value.inputs.size() == 2 && value.inputs[0] == value.inputs[1]) return {};
  PageNode node = like_first(value.name, place, value.inputs);
  if (PageNode& last = nodes[node.inputs.back()]; last.op == "constant")
    last.rows = node.rows, last.columns = node.columns;
  if (value.name == "sum") node.rows = node.columns = 0;
  return node;
}

// No linear layer, and nothing but single numbers and a row for each token.
bool PageGraph::is_formula() const {
  const Subject& subject = trace_.subject();
  return subject.kind == SubjectKind::formula && std::ranges::all_of(subject.parameters, [&](const NamedTensor& given) {
           return given.tensor.rank() == 0 || std::ranges::count(subject.per_token, given.name) > 0;
         });
}

// The page has rules for these operations only on the shapes that a Transformer gives them.
std::optional<PageNode> PageGraph::of_primitive(int64_t place) {
  const Value& value = trace_[place];
  const std::string& op = value.name;
  const std::vector<int64_t>& inputs = value.inputs;
  const Value &first = trace_[inputs[0]], &last = trace_[inputs.back()];
  const Shape& shape = value.value.shape();

  if (op == "lookup" && shape.size() == 2 && last.value.rank() == 1) return lookup_of(place, place);
  if (first.kind != Value::Kind::operation) return {};
  if (op == "reshape" && first.region.op.name == kernel::RmsNorm::op.name && shape.size() == 2 &&
      first.value.rank() == 3)
    return head_norm(place);
  if (const int64_t source = behind_views(place); source != place && trace_[source].name == "lookup") {
    const Shape& read = trace_[source].value.shape();  // relative positions: [queries, keys, heads]
    if (read.size() == 3 && shape == Shape{read[2], read[0], read[1]}) return lookup_of(place, source);
  }
  if (op == "where" && first.name == "lookup" && first.module == value.module && last.value.size() == shape[0]) {
    PageNode node = lookup_of(place, inputs[0]);
    node.learns = last.value.to_vector<int32_t>();
    return node;
  }
  if (op == "slice" && shape.size() == 2 && shape[1] == first.value.shape(1) &&
      select(value.value, 0, 0).to_vector() == select(first.value, 0, 0).to_vector()) {
    PageNode node = like_first("rows", place, inputs);  // a GPT's last row has no answer
    node.ids = first_ids(shape[0]);
    node.rows = axis("questions", shape[0]);
    return node;
  }
  if (first.value.shape() != shape) return {};
  if (is_one_of(op, "multiply divide") && last.kind == Value::Kind::constant && last.value.size() == 1) {
    PageNode node = like_first("scale", place, {inputs[0]});
    node.constant = op == "divide" ? 1 / last.value.item() : last.value.item();
    return node;
  }
  const bool are_alike = &first != &last && last.value.shape() == shape && last.kind != Value::Kind::parameter;
  if (is_one_of(op, "relu gelu gelu_tanh silu tanh") ||
      (are_alike && (op == "add" || (op == "multiply" && last.kind == Value::Kind::operation))))
    return like_first(op, place, inputs);
  return {};
}

PageNode PageGraph::plain(int64_t place, const Op& op, const std::vector<int64_t>& operations) {
  PageNode node{.op = "plain", .place = place, .inputs = inputs_of(operations), .plain = op};
  for (int64_t& input : node.inputs) input = node_at(input);
  fit_axes(node);
  for (const int64_t input : node.inputs) {
    if (nodes[input].inputs.empty() && nodes[input].rows + nodes[input].columns == 0) fit_axes(nodes[input]);
  }
  return node;
}

// Any tensor is rows of its last axis. It shares what axes it can with the operations that it reads.
void PageGraph::fit_axes(PageNode& node) {
  const Tensor& value = trace_[node.place].value;
  const int64_t columns = value.rank() == 0 ? 1 : value.shape(-1), rows = value.size() / std::max<int64_t>(columns, 1);
  node.rows = rows == 1 ? 0 : axis("entries", rows);
  node.columns = columns == 1 ? 0 : axis_of(node.place, value.rank() - 1);
  for (const int64_t input : node.inputs) {
    const PageNode& read = nodes[input];
    if (read.inputs.empty()) continue;
    if (axes[read.rows].size == rows) node.rows = read.rows;
    if (read.heads > 0 && trace_[read.place].value.shape() == value.shape())
      node.rows = read.rows, node.columns = read.columns, node.heads = read.heads;
  }
}

PageNode PageGraph::like_first(std::string op, int64_t place, const std::vector<int64_t>& input_places) {
  PageNode node{.op = std::move(op), .place = place, .inputs = input_places};
  for (int64_t& input : node.inputs) input = node_at(input);
  const PageNode& first = nodes[node.inputs[0]];
  node.rows = first.rows, node.columns = first.columns, node.heads = first.heads;
  if (PageNode& added = nodes[node.inputs.back()]; node.op == "add" && added.op == "constant")
    added.rows = node.rows, added.columns = node.columns;
  return node;
}

PageNode PageGraph::linear(int64_t place, int64_t product) {
  std::vector<int64_t> inputs{trace_[product].inputs[0], behind_views(trace_[product].inputs[1])};
  if (place != product) inputs.push_back(trace_[place].inputs[1]);
  PageNode node = like_first("linear", place, inputs);
  nodes[node.inputs[1]].columns = node.columns;
  set_columns(node, axis_of(product, trace_[product].value.rank() - 1));
  return node;
}

void PageGraph::set_columns(PageNode& linear, int64_t columns) {
  linear.columns = nodes[linear.inputs.at(1)].rows = columns;
  if (linear.inputs.size() > 2) nodes[linear.inputs[2]].columns = columns;
}

PageNode PageGraph::norm(int64_t place, const std::vector<int64_t>& operations, int64_t root) {
  PageNode node = like_first("norm", place, inputs_of(operations));
  for (const int64_t input : node.inputs) nodes[input].columns = node.columns;
  node.constant = trace_[trace_[trace_[root].inputs[0]].inputs.back()].value.item();
  node.parts = {add({.op = "deviation", .place = root, .rows = node.rows})};
  if (trace_[operations[0]].name == "mean")
    node.parts.push_back(add({.op = "mean", .place = operations[0], .rows = node.rows}));
  return node;
}

// The norm reads each head's columns as a row of their own. On the page they stay side by side.
PageNode PageGraph::head_norm(int64_t place) {
  const int64_t end = trace_[place].inputs[0], heads = trace_[end].value.shape(1), size = trace_[end].value.shape(2);
  const std::vector<int64_t> operations = region_to(end), inputs = inputs_of(operations);
  const int64_t root = *std::ranges::find_if(operations, [&](int64_t at) { return trace_[at].name == "sqrt"; });
  const int64_t x = with_heads_of(size, node_at(behind_views(inputs[0])));
  PageNode node = like_first("norm", place, {nodes[x].place, inputs[1]});
  nodes[node.inputs[1]].columns = axis("head_channels", size);
  node.constant = trace_[trace_[trace_[root].inputs[0]].inputs.back()].value.item();
  node.parts = {add({.op = "deviation", .place = root, .rows = node.rows, .columns = axis("heads", heads)})};
  return node;
}

// x * cosines + (x, a quarter turn on) * sines
PageNode PageGraph::rotary(int64_t place, int64_t sum) {
  const Value &along = trace_[trace_[sum].inputs[0]], &across = trace_[trace_[sum].inputs[1]];
  const int64_t x = split_among_heads(along.inputs[0], along.value.shape(3));
  PageNode node = like_first("rotary", place, {nodes[x].place, along.inputs[1], across.inputs[1]});
  for (const int64_t input : node.inputs) nodes[input].rows = node.rows, nodes[input].columns = node.columns;
  axes[node.columns].is_paired = true;
  if (nodes[x].op == "norm") axes[nodes[nodes[x].inputs[1]].columns].is_paired = true;
  return node;
}

PageNode PageGraph::scores(int64_t place, int64_t product) {
  const int64_t heads = trace_[product].value.shape(1), size = trace_[trace_[product].inputs[0]].value.shape(3);
  const int64_t query = split_among_heads(trace_[product].inputs[0], size);
  const int64_t key = split_among_heads(trace_[product].inputs[1], size);
  return {.op = "scores",
          .place = place,
          .inputs = {query, key},
          .rows = nodes[query].rows,
          .columns = nodes[key].rows,
          .heads = heads};
}

PageNode PageGraph::weighted_sum(int64_t place, int64_t product) {
  const int64_t weights = node_at(trace_[product].inputs[0]);
  const int64_t heads = nodes[weights].heads, size = trace_[product].value.shape(3);
  const int64_t value = split_among_heads(trace_[product].inputs[1], size);
  return {.op = "mix",
          .place = place,
          .inputs = {weights, value},
          .rows = nodes[weights].rows,
          .columns = axis("head_channels", heads * size, heads)};
}

// Q, K and V stay whole matrices, of which each head reads its own columns. K and V may have fewer heads.
int64_t PageGraph::split_among_heads(int64_t place, int64_t head_size) {
  const int64_t region = trace_[place].region.id;
  while (region >= 0 && trace_[place].region.id == region) place = trace_[place].inputs[0];
  return with_heads_of(head_size, node_at(place));
}

int64_t PageGraph::with_heads_of(int64_t head_size, int64_t node) {
  const int64_t size = axes[nodes[node].columns].size, columns = axis("head_channels", size, size / head_size);
  nodes[node].columns = columns;
  if (nodes[node].op == "linear") set_columns(nodes[node], columns);
  return node;
}

PageNode PageGraph::lookup_of(int64_t place, int64_t lookup) {
  const int64_t from = trace_[lookup].inputs[0];
  PageNode node = like_first("rows", place, {from});
  node.ids = trace_[trace_[lookup].inputs[1]].value.to_vector<int32_t>();
  if (trace_[from].kind == Value::Kind::operation) {
    node.rows = axis("questions", std::ssize(node.ids));
    return node;
  }

  PageNode& table = nodes[node.inputs[0]];
  const bool has_tokens = trace_[from].dimensions[0] == Dimension::vocabulary;
  table.rows = has_tokens ? axis_of(from, 0) : axis("entries", trace_[from].value.shape(0));
  axes[table.rows].needed.insert(node.ids.begin(), node.ids.end());
  node.op = "lookup";
  node.rows = axis_of(lookup, 0);
  node.columns = table.columns = axis_of(lookup, trace_[lookup].value.rank() - 1);
  if (trace_[lookup].value.rank() == 3) {
    node.op = "distances";
    node.heads = axes[table.columns].size;
    node.columns = node.rows;
  }
  return node;
}

PageNode PageGraph::loss() {
  if (is_formula() && !trace_.subject().class_name) return describe(trace_.loss_place());
  if (!has_softmax(trace_.subject().kind)) {
    const PageNode node = describe(trace_.loss_place());
    nodes[node.inputs.at(1)].columns = nodes[node.inputs[0]].columns;  // the targets
    return node;
  }
  const std::vector<Question>& questions = trace_.subject().questions;
  int64_t logs = trace_.loss_place(), surprise = logs;
  for (; trace_[logs].name != "log_softmax"; logs = trace_[logs].inputs[0]) {
    if (trace_[logs].inputs.empty() || questions.empty())
      fail("a page shows a model's cross-entropy, and this subject has another loss");
    if (trace_[logs].name == "negate") surprise = logs;
  }
  const int64_t logits = node_at(trace_[logs].inputs[0]), rows = nodes[logits].rows, classes = nodes[logits].columns;

  for (int64_t row = 0; row < std::ssize(questions); ++row) {
    const std::vector<float> chances = select(trace_[logs].value, 0, row).to_vector();
    std::vector<int32_t> order = first_ids(std::ssize(chances));
    const auto end = order.begin() + std::min(kLikeliestShown, std::ssize(order));
    std::partial_sort(order.begin(), end, order.end(), [&](int32_t a, int32_t b) { return chances[a] > chances[b]; });
    likeliest.emplace_back(order.begin(), end);
    axes[classes].needed.insert(order.begin(), end);
    axes[classes].needed.insert(questions[row].answer);
  }
  return {.op = "loss",
          .place = trace_.loss_place(),
          .inputs = {logits},
          .parts = {add({.op = "probabilities", .place = logs, .rows = rows, .columns = classes}),
                    add({.op = "surprise", .place = surprise, .rows = rows})}};
}

// The operations of this place's region, up to it.
std::vector<int64_t> PageGraph::region_to(int64_t place) const {
  std::vector<int64_t> operations;
  for (int64_t at = 0; at <= place; ++at) {
    if (trace_[at].region.id == trace_[place].region.id) operations.push_back(at);
  }
  return operations;
}

// What they read from outside. The single numbers of a region stand in its formula.
std::vector<int64_t> PageGraph::inputs_of(const std::vector<int64_t>& operations) const {
  std::set<int64_t> seen(operations.begin(), operations.end());
  std::vector<int64_t> inputs;
  for (const int64_t operation : operations) {
    for (const int64_t input : trace_[operation].inputs) {
      const bool is_number = trace_[input].kind == Value::Kind::constant && trace_[input].value.rank() == 0;
      if (!(is_number && operations.size() > 1) && seen.insert(input).second) inputs.push_back(input);
    }
  }
  return inputs;
}

int64_t PageGraph::behind_views(int64_t place) const {
  while (trace_[place].kind == Value::Kind::operation &&
         is_one_of(trace_[place].name, "reshape transpose permute pad pack clone"))
    place = trace_[place].inputs[0];
  return place;
}

int64_t PageGraph::axis(std::string_view kind, int64_t size, int64_t heads) {
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    if (axes[i].kind == kind && axes[i].size == size && axes[i].heads == heads) return i;
  }
  axes.push_back({kind, size, heads});
  return std::ssize(axes) - 1;
}

int64_t PageGraph::axis_of(int64_t place, int64_t dimension) {
  const int64_t size = trace_[place].value.shape(dimension);
  const SubjectKind kind = trace_.subject().kind;
  switch (trace_[place].dimensions[dimension]) {
    case Dimension::tokens: return axis("tokens", size);
    case Dimension::written: return axis("written", size);
    case Dimension::heads: return axis("heads", size);
    case Dimension::vocabulary: return axis("vocabulary", size);
    case Dimension::classes:
      return axis(is_formula() || kind == SubjectKind::classifier || kind == SubjectKind::tagger || !has_softmax(kind)
                      ? "classes"
                      : "vocabulary",
                  size);
    default: return axis("channels", size);
  }
}

int64_t PageGraph::add(PageNode node) {
  for (const int64_t input : node.inputs) ++nodes[input].readers;
  nodes.push_back(std::move(node));
  return std::ssize(nodes) - 1;
}

}  // namespace heed::explain
