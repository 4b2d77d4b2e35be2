#include <heed/autograd/detail/profiling.h>
#include <heed/autograd/error.h>
#include <heed/autograd/kernels/kernels.h>
#include <heed/autograd/profile.h>

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

namespace heed {
namespace {

thread_local bool in_backward = false;

// Two products for each pair of a query and a key that it may see.
double attention_flop(const kernels::Attention& attention) {
  double pairs = 0;
  for (int64_t i = 0; i < attention.sequences(); ++i) {
    const double queries = attention.query_offsets[i + 1] - attention.query_offsets[i];
    const double keys = attention.key_offsets[i + 1] - attention.key_offsets[i];
    pairs += queries * (attention.causal ? keys - queries / 2 : keys);
  }
  return 4 * pairs * attention.query.columns;
}

}  // namespace

detail::InBackward::InBackward() : Scope(in_backward, true) {}

// Passes each call on to the kernels that were in use.
class Profile::TimedKernels final : public kernels::Kernels {
  using Matrix = kernels::Matrix;
  using Pointer = kernels::Pointer;
  using View = kernels::View;

  struct ProductShape {
    int64_t rows, columns, depth;
    bool a_transposed, b_transposed;

    auto operator<=>(const ProductShape&) const = default;
    std::string text() const {
      if (*this == ProductShape{}) return "";
      return fmt::format("{} x {} x {}, A{} B{}", rows, columns, depth, a_transposed ? "^T" : "",
                         b_transposed ? "^T" : "");
    }
  };

 public:
  TimedKernels() {
    if (dynamic_cast<const TimedKernels*>(active_)) fail("a Profile is running already; end it first");
    active_ = this;
  }
  ~TimedKernels() override {
    if (active_ == this) active_ = &inner_;
  }

  std::vector<Entry> entries() const {
    const std::lock_guard lock(mutex_);
    std::vector<Entry> all;
    for (const auto& [place, sums] : sums_) {
      for (const auto& [work, sum] : sums)
        all.push_back(
            {std::string(work.first), work.second.text(), place.first, place.second, sum.calls, sum.seconds, sum.flop});
    }
    return all;
  }

  std::string_view name() const override { return inner_.name(); }
  bool has_native_bf16() const override { return inner_.has_native_bf16(); }
  bool prefers_bf16() const override { return inner_.prefers_bf16(); }

  void copy(const View& y, const View& x) const override { Call(*this, "copy")->copy(y, x); }
  void unary(kernels::Unary function, const View& y, const View& x) const override {
    Call(*this, "unary")->unary(function, y, x);
  }
  void binary(kernels::Binary function, const View& y, const View& a, const View& b) const override {
    Call(*this, "binary")->binary(function, y, a, b);
  }
  void where(const View& y, const View& mask, const View& a, const View& b) const override {
    Call(*this, "where")->where(y, mask, a, b);
  }
  void reduce(kernels::Reduction reduction, Pointer y, Pointer x, const kernels::Extents& extents) const override {
    Call(*this, "reduce")->reduce(reduction, y, x, extents);
  }
  double sum_of_squares(Pointer x, int64_t size) const override {
    return Call(*this, "sum_of_squares")->sum_of_squares(x, size);
  }
  void matmul(const kernels::Product& product) const override {
    const ProductShape shape{product.c.rows, product.c.columns, product.a.columns, product.a.column_stride != 1,
                             product.b.column_stride != 1};
    Call(*this, "matmul", 2.0 * shape.rows * shape.columns * shape.depth, shape)->matmul(product);
  }
  void gather_rows(const Matrix& y, const Matrix& table, std::span<const int32_t> ids) const override {
    Call(*this, "gather_rows")->gather_rows(y, table, ids);
  }
  void scatter_add_rows(const Matrix& table, const Matrix& x, std::span<const int32_t> ids) const override {
    Call(*this, "scatter_add_rows")->scatter_add_rows(table, x, ids);
  }
  void dropout(const Matrix& y, const Matrix& x, std::span<const uint64_t> row_keys, double rate) const override {
    Call(*this, "dropout")->dropout(y, x, row_keys, rate);
  }
  void softmax(const Matrix& y, const Matrix& x) const override { Call(*this, "softmax")->softmax(y, x); }
  double cross_entropy(const Matrix& dlogits, const Matrix& logits, std::span<const int32_t> targets,
                       double gradient_scale) const override {
    return Call(*this, "cross_entropy")->cross_entropy(dlogits, logits, targets, gradient_scale);
  }
  void layer_norm(const Matrix& y, const kernels::Norm& norm, const Matrix& bias, double epsilon) const override {
    Call(*this, "layer_norm")->layer_norm(y, norm, bias, epsilon);
  }
  void layer_norm_backward(const kernels::Norm& norm, const kernels::NormGradients& gradients) const override {
    Call(*this, "layer_norm_backward")->layer_norm_backward(norm, gradients);
  }
  void rotary(const Matrix& y, const Matrix& x, const kernels::Rotation& rotation) const override {
    Call(*this, "rotary")->rotary(y, x, rotation);
  }
  void attention(const kernels::Attention& attention) const override {
    Call(*this, "attention", attention_flop(attention))->attention(attention);
  }
  void attention_backward(const kernels::Attention& attention,
                          const kernels::AttentionGradients& gradients) const override {
    Call(*this, "attention_backward", 2 * attention_flop(attention))->attention_backward(attention, gradients);
  }
  void adam(const kernels::Adam& update) const override { Call(*this, "adam")->adam(update); }

 private:
  using Clock = std::chrono::steady_clock;
  using Work = std::pair<std::string_view, ProductShape>;
  struct Sum {
    int64_t calls = 0;
    double seconds = 0, flop = 0;
  };

  // Times the rest of the expression that makes it.
  class Call {
   public:
    Call(const TimedKernels& timed, std::string_view kernel, double flop = 0, const ProductShape& shape = {})
        : timed_(timed), work_(kernel, shape), flop_(flop) {
      if (is_own_thread_) timed_.note_place();
      start_ = Clock::now();
    }
    ~Call() {
      timed_.add(work_, is_own_thread_ ? std::chrono::duration<double>(Clock::now() - start_).count() : 0, flop_);
    }
    const Kernels* operator->() const { return &timed_.inner_; }

   private:
    const TimedKernels& timed_;
    Work work_;
    double flop_;
    bool is_own_thread_ = std::this_thread::get_id() == timed_.thread_;
    Clock::time_point start_;
  };

  void note_place() const {
    has_gone_back_ = in_backward || (has_gone_back_ && module_path().empty());
    const Pass pass = in_backward ? Pass::backward : has_gone_back_ ? Pass::update : Pass::forward;
    const std::lock_guard lock(mutex_);
    here_ = &sums_[{std::string(module_path()), pass}];
  }

  // A task on another thread knows no module, so its calls count where the profile's own thread last was.
  void add(const Work& work, double seconds, double flop) const {
    const std::lock_guard lock(mutex_);
    Sum& sum = (*here_)[work];
    sum = {sum.calls + 1, sum.seconds + seconds, sum.flop + flop};
  }

  const Kernels*& active_ = detail::active_kernels();
  const Kernels& inner_ = *active_;
  std::thread::id thread_ = std::this_thread::get_id();
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::string, Pass>, std::map<Work, Sum>> sums_;
  mutable std::map<Work, Sum>* here_ = &sums_[{}];
  mutable bool has_gone_back_ = false;
};

Profile::Profile() : kernels_(std::make_unique<TimedKernels>()) {}

Profile::~Profile() = default;

std::vector<Profile::Entry> Profile::entries() const { return kernels_->entries(); }

}  // namespace heed
