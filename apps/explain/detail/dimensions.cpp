#include <heed/apps/explain/detail/dimensions.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/data/text/strings.h>

#include <algorithm>

namespace heed::explain::detail {
namespace {

using Dimensions = std::vector<Dimension>;
using enum Dimension;

// Axes line up from the right, as in broadcasting. One that has no name yet takes that of its equal in `from`.
void share_dimensions(Value& to, const Value& from) {
  for (int64_t back = 1; back <= std::min(to.value.rank(), from.value.rank()); ++back) {
    Dimension& dimension = to.dimensions.end()[-back];
    if (dimension == plain && to.value.shape(-back) == from.value.shape(-back))
      dimension = from.dimensions.end()[-back];
  }
}

// Of a view with its axes in another order: each keeps its size and its stride. Axes of size 1 may tie.
Dimensions reordered(const Value& output, const Value& input) {
  const Shape &mine = heed::detail::TensorData::of(output.value).strides,
              &theirs = heed::detail::TensorData::of(input.value).strides;
  Dimensions dimensions;
  std::vector<bool> taken(theirs.size());
  for (int64_t axis = 0; axis < output.value.rank(); ++axis) {
    int64_t from = 0;
    while (taken.at(from) || theirs[from] != mine[axis] || input.value.shape(from) != output.value.shape(axis)) ++from;
    taken[from] = true;
    dimensions.push_back(input.dimensions[from]);
  }
  return dimensions;
}

void follow_operation(Value& output, const std::vector<Value>& values, Dimension stream) {
  Dimensions& mine = output.dimensions;
  const Value& first = values[output.inputs[0]];
  const Dimensions& given = first.dimensions;
  const std::string& op = output.name;

  if (op == "transpose" || op == "permute") {
    mine = reordered(output, first);
  } else if (op == "lookup" && values[output.inputs[1]].value.rank() == 2 && mine.size() == 3) {
    mine = {stream, stream, heads};  // of relative positions
  } else if (op == "lookup" && !mine.empty()) {
    mine[0] = given[0] == tokens || given[0] == written ? questions : stream;
  } else if (op == "pad") {
    mine[0] = batch;
    std::copy(given.begin(), given.end(), mine.begin() + 1);
  } else if (op == "pack") {
    mine.assign(given.begin() + 1, given.end());
  } else if (op == "pick") {
    mine.assign(given.begin(), given.end() - 1);
  } else if (op == "reshape") {
    for (size_t i = 0; i < std::min(mine.size(), given.size()) && output.value.shape()[i] == first.value.shape()[i];
         ++i)
      mine[i] = i + 1 < mine.size() || mine.size() == 1 ? given[i] : plain;
    if (given.size() == 3 && mine.size() == 4 && given[0] == batch) mine[2] = heads;
  } else if (op == "matmul") {
    share_dimensions(output, first);
    mine.back() = values[output.inputs[1]].dimensions.back();
  } else {
    for (const int64_t input : output.inputs) share_dimensions(output, values[input]);
  }
}

// From the logits that the loss reads, back to the product that made them.
void name_classes(std::vector<Value>& values, int64_t logits) {
  values[logits].dimensions = {questions, classes};
  for (int64_t at = logits; values[at].name != "matmul" && !values[at].inputs.empty();) {
    at = values[at].inputs[0];
    if (values[at].dimensions.empty() || values[at].value.shape(-1) != values[logits].value.shape(-1)) return;
    values[at].dimensions.back() = classes;
  }
}

}  // namespace

void name_dimensions(std::vector<Value>& values, const Subject& subject) {
  int64_t texts_read = 0;
  for (Value& value : values) {
    value.dimensions.resize(value.value.rank(), plain);
    if (value.kind == Value::Kind::parameter && !value.dimensions.empty()) {
      if (subject.token_name && value.name.ends_with("tokens.weight")) value.dimensions[0] = vocabulary;
      if (std::count(subject.per_token.begin(), subject.per_token.end(), value.name) > 0) value.dimensions[0] = tokens;
    }
    if (value.inputs.empty()) continue;

    // An encoder-decoder reads both its inputs from one table: the source first.
    const bool reads_tokens = value.name == "lookup" && values[value.inputs[0]].dimensions[0] == vocabulary;
    texts_read += reads_tokens ? 1 : 0;
    const bool is_written = value.module.starts_with("decoder") ||
                            (texts_read > 1 && (reads_tokens || subject.kind == SubjectKind::embedder));
    const bool reads_logits = data::is_one_of(value.name, "log_softmax binary_cross_entropy mean_squared_error");
    if (value.module == kLossModule && reads_logits && !subject.questions.empty() &&
        subject.kind != SubjectKind::embedder)
      name_classes(values, value.inputs[0]);
    follow_operation(value, values, is_written && !subject.written.empty() ? written : tokens);

    // The ids of a lookup count its rows, and a mask or a scale counts what it is applied to.
    for (const int64_t input : value.inputs) {
      Value& constant = values[input];
      if (constant.kind != Value::Kind::constant || value.name == "matmul") continue;
      if (value.name != "lookup")
        share_dimensions(constant, value);
      else if (input == value.inputs[1])
        std::copy_n(value.dimensions.begin(), constant.value.rank(), constant.dimensions.begin());
    }
  }
}

}  // namespace heed::explain::detail
