#include <heed/autograd/kernels/attention_head.h>
#include <heed/autograd/kernels/kernels.h>

#include <vector>

namespace heed::kernels {
namespace {

double dot(const Matrix& a, int64_t a_row, const Matrix& b, int64_t b_row) {
  double sum = 0;
  for (int64_t d = 0; d < a.columns; ++d) sum += a(a_row, d) * b(b_row, d);
  return sum;
}

// A matrix that is summed in f64, and rounded to its dtype once.
class Total {
 public:
  explicit Total(const Matrix& result) : result_(result), sums_(result.rows * result.columns) {}

  void add_row(int64_t row, double factor, const Matrix& from, int64_t from_row) {
    for (int64_t d = 0; d < result_.columns; ++d) sums_[row * result_.columns + d] += factor * from(from_row, d);
  }

  void write() const {
    for (int64_t i = 0; i < std::ssize(sums_); ++i) result_.set(i / result_.columns, i % result_.columns, sums_[i]);
  }

 private:
  Matrix result_;
  std::vector<double> sums_;
};

// With inputs in bf16, the other operand of each product is rounded too.
double as_operand(const Attention& all, double value) {
  return all.query.data.dtype == DType::bf16 ? from_bf16(to_bf16(static_cast<float>(value))) : value;
}

// One query's weights on the keys that it sees, before dropout, are `share` times the exponentials.
struct Weights {
  std::vector<double> exponentials;
  double share;
};

Weights weights_of(const Attention& all, const AttentionHead& head, int64_t query) {
  const Matrix q = head.of_queries(all.query), k = head.of_keys(all.key), bias = head.of_bias(all.bias);
  std::vector<double> scores(head.visible(query));
  double most = -1e300, sum = 0;
  for (int64_t j = 0; j < std::ssize(scores); ++j) {
    scores[j] = all.scale * dot(q, query, k, j) + (bias ? bias(query, j) : 0);
    if (j < head.first_visible(query)) scores[j] = -INFINITY;
    most = std::max(most, scores[j]);
  }
  for (double& score : scores) sum += score = std::exp(score - most);
  return {scores, sum == 0 ? 0 : 1 / sum};
}

void attend(const Attention& all, const AttentionHead& head) {
  const Matrix v = head.of_keys(all.value);
  Total output(head.of_queries(all.output));
  for (int64_t i = 0; i < head.queries; ++i) {
    const auto [exponentials, share] = weights_of(all, head, i);
    for (int64_t j = head.first_visible(i); j < std::ssize(exponentials); ++j) {
      const double kept = dropout_factor(head.dropout_row(i), j, all.dropout);
      output.add_row(i, as_operand(all, exponentials[j]) * share * kept, v, j);
    }
  }
  output.write();
}

void attend_backward(const Attention& all, const AttentionGradients& gradients, const AttentionHead& head, Total& dk,
                     Total& dv) {
  const Matrix q = head.of_queries(all.query), k = head.of_keys(all.key), v = head.of_keys(all.value);
  const Matrix output = head.of_queries(all.output), doutput = head.of_queries(gradients.doutput);
  Total dq(head.of_queries(gradients.dquery));
  const Matrix dbias = head.of_bias(gradients.dbias);
  for (int64_t i = 0; i < head.queries; ++i) {
    const auto [exponentials, share] = weights_of(all, head, i);
    const double expected = dot(doutput, i, output, i);  // equals sum(weights * dweights)
    for (int64_t j = head.first_visible(i); j < std::ssize(exponentials); ++j) {
      const double weight = exponentials[j] * share, kept = dropout_factor(head.dropout_row(i), j, all.dropout);
      const double dscore = weight * (kept * dot(doutput, i, v, j) - expected);
      dv.add_row(j, as_operand(all, weight * kept), doutput, i);
      dq.add_row(i, as_operand(all, dscore * all.scale), k, j);
      dk.add_row(j, as_operand(all, dscore * all.scale), q, i);
      if (dbias) dbias.add(i, j, dscore);
    }
  }
  dq.write();
}

}  // namespace

void Kernels::attention(const Attention& attention) const {
  for (int64_t sequence = 0; sequence < attention.sequences(); ++sequence) {
    for (int64_t head = 0; head < attention.heads; ++head) attend(attention, {attention, sequence, head});
  }
}

void Kernels::attention_backward(const Attention& attention, const AttentionGradients& gradients) const {
  for (int64_t sequence = 0; sequence < attention.sequences(); ++sequence) {
    for (int64_t first = 0; first < attention.heads; first += attention.group()) {
      const AttentionHead shared(attention, sequence, first);
      Total dk(shared.of_keys(gradients.dkey)), dv(shared.of_keys(gradients.dvalue));
      for (int64_t head = first; head < first + attention.group(); ++head)
        attend_backward(attention, gradients, {attention, sequence, head}, dk, dv);
      dk.write(), dv.write();
    }
  }
}

}  // namespace heed::kernels
