#include <heed/autograd/kernels/attention_head.h>
#include <heed/autograd/kernels/reference/reference.h>

#include <vector>

namespace heed::kernels {
namespace {

double dot(const Matrix& a, int64_t a_row, const Matrix& b, int64_t b_row) {
  double sum = 0;
  for (int64_t d = 0; d < a.columns; ++d) sum += a(a_row, d) * b(b_row, d);
  return sum;
}

void add_row(const Matrix& to, int64_t to_row, double factor, const Matrix& from, int64_t from_row) {
  for (int64_t d = 0; d < to.columns; ++d) to.add(to_row, d, factor * from(from_row, d));
}

void clear(const Matrix& matrix) {
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t j = 0; j < matrix.columns; ++j) matrix.set(i, j, 0);
  }
}

// One query's weights on the keys that it sees, before dropout.
std::vector<double> weights_of(const Attention& all, const AttentionHead& head, int64_t query) {
  const Matrix q = head.of_queries(all.query), k = head.of_keys(all.key), bias = head.of_bias(all.bias);
  std::vector<double> weights(head.visible(query));
  double most = -1e300, sum = 0;
  for (int64_t j = 0; j < std::ssize(weights); ++j) {
    weights[j] = all.scale * dot(q, query, k, j) + (bias ? bias(query, j) : 0);
    most = std::max(most, weights[j]);
  }
  for (double& weight : weights) sum += weight = std::exp(weight - most);
  for (double& weight : weights) weight = sum == 0 ? 0 : weight / sum;
  return weights;
}

void attend(const Attention& all, const AttentionHead& head) {
  const Matrix v = head.of_keys(all.value), output = head.of_queries(all.output);
  clear(output);
  for (int64_t i = 0; i < head.queries; ++i) {
    const std::vector<double> weights = weights_of(all, head, i);
    for (int64_t j = 0; j < std::ssize(weights); ++j) {
      add_row(output, i, weights[j] * dropout_factor(head.dropout_row(i), j, all.dropout), v, j);
    }
  }
}

void attend_backward(const Attention& all, const AttentionGradients& gradients, const AttentionHead& head) {
  const Matrix q = head.of_queries(all.query), k = head.of_keys(all.key), v = head.of_keys(all.value);
  const Matrix output = head.of_queries(all.output), doutput = head.of_queries(gradients.doutput);
  const Matrix dq = head.of_queries(gradients.dquery), dk = head.of_keys(gradients.dkey),
               dv = head.of_keys(gradients.dvalue);
  const Matrix dbias = head.of_bias(gradients.dbias);
  for (const Matrix& gradient : {dq, dk, dv}) clear(gradient);
  for (int64_t i = 0; i < head.queries; ++i) {
    const std::vector<double> weights = weights_of(all, head, i);
    const double expected = dot(doutput, i, output, i);  // equals sum(weights * dweights)
    for (int64_t j = 0; j < std::ssize(weights); ++j) {
      const double kept = dropout_factor(head.dropout_row(i), j, all.dropout);
      const double dscore = weights[j] * (kept * dot(doutput, i, v, j) - expected);
      add_row(dv, j, weights[j] * kept, doutput, i);
      add_row(dq, i, dscore * all.scale, k, j);
      add_row(dk, j, dscore * all.scale, q, i);
      if (dbias) dbias.add(i, j, dscore);
    }
  }
}

}  // namespace

void Reference::attention(const Attention& attention) const {
  for (int64_t sequence = 0; sequence < attention.sequences(); ++sequence) {
    for (int64_t head = 0; head < attention.heads; ++head) attend(attention, {attention, sequence, head});
  }
}

void Reference::attention_backward(const Attention& attention, const AttentionGradients& gradients) const {
  for (int64_t sequence = 0; sequence < attention.sequences(); ++sequence) {
    for (int64_t head = 0; head < attention.heads; ++head)
      attend_backward(attention, gradients, {attention, sequence, head});
  }
}

}  // namespace heed::kernels
