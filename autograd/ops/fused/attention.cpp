#include <heed/autograd/detail/op.h>
#include <heed/autograd/fused.h>

namespace heed::kernel {

using namespace detail;

namespace {

// All that the kernels need of one call, forward and backward.
struct Call {
  Saved query, key, value, bias, output;
  Tensor statistics;
  Sequences queries, keys;
  int64_t heads;
  double scale;
  bool causal;
  int64_t window;
  double dropout;
  RandomKey site;
  int64_t first_example;

  kernels::Attention arguments() const {
    return {rows(query()),     rows(key()),    rows(value()), rows(output()), rows(statistics), rows(bias()),
            queries.offsets(), keys.offsets(), heads,         scale,          causal,           window,
            dropout,           site,           first_example};
  }

  // Two products for each pair of a query and a key that it may see.
  double flop() const {
    double pairs = 0;
    for (int64_t i = 0; i < queries.count(); ++i) {
      const auto count = static_cast<double>(queries.length(i));
      const double seen = keys.length(i) - (causal ? count / 2 : 0);
      pairs += count * (window == 0 ? seen : std::min<double>(seen, causal ? window : 2 * window - 1));
    }
    return 4 * pairs * query().shape(1);
  }
};

}  // namespace

void Attention::check() const {
  if (query.rank() != 2) fail_in(op.name, "expected packed queries [tokens, width], got {}", to_string(query.shape()));
  const int64_t width = query.shape(1);
  if (heads < 1 || width % heads != 0) fail_in(op.name, "a width of {} does not divide into {} heads", width, heads);
  if (queries.count() != keys.count())
    fail_in(op.name, "{} query sequences meet {} key sequences", queries.count(), keys.count());
  expect_packed(op.name, query, queries);
  if (key_heads < 0 || (key_heads > 0 && heads % key_heads != 0))
    fail_in(op.name, "{} heads cannot share {} heads of keys evenly", heads, key_heads);
  const Shape shared{keys.tokens(), key_heads == 0 ? width : width / heads * key_heads};
  expect_shape(op.name, "keys", key, shared);
  expect_shape(op.name, "values", value, shared);
  if (window < 0 || window > INT32_MAX) fail_in(op.name, "expected a window from 0 to {}, got {}", INT32_MAX, window);
  if (bias) expect_shape(op.name, "a bias", bias, {heads, queries.longest(), keys.longest()});
  expect_dropout_rate(op.name, dropout);
}

Tensor Attention::run() const {
  check();
  const DType wide = real_dtype_of({query, key, value, bias});
  const DType dtype = wide == DType::f32 && stays_narrow({query, key, value}) ? DType::bf16 : wide;
  const Tensor q = prepared(query, dtype), k = prepared(key, dtype), v = prepared(value, dtype),
               b = prepared(bias, wide);
  const Tensor y = uninitialized(query.shape(), dtype), statistics = uninitialized({heads, queries.tokens(), 2}, wide);
  const RandomKey site = dropout > 0 ? next_random_key() : RandomKey(0);  // as dropout() draws it
  Call call{Saved(q),   Saved(k), Saved(v), Saved(b), Saved(y),
            statistics, queries,  keys,     heads,    scale,
            causal,     window,   dropout,  site,     random_state().first_example};
  Device("attention", call.flop())->attention(call.arguments());

  auto rule = [call = std::move(call), dtype, wide](Dy dy, Gradients& d) {
    const Tensor doutput = contiguous(dy, dtype), dquery = uninitialized(dy.shape(), dtype);
    const Tensor dkey = uninitialized(call.key().shape(), dtype), dvalue = uninitialized(dkey.shape(), dtype);
    const Tensor dbias = d.wants(3) ? zeros(call.bias().shape(), wide) : Tensor();
    Device("attention_backward", 2 * call.flop())
        ->attention_backward(call.arguments(), {rows(doutput), rows(dquery), rows(dkey), rows(dvalue), rows(dbias)});
    d.set(0, dquery);
    d.set(1, dkey);
    d.set(2, dvalue);
    d.set(3, dbias);
  };
  return with_narrow_gradient(record_joint(op, y, {q, k, v, b}, std::move(rule)));
}

}  // namespace heed::kernel
