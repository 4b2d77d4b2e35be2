#include <heed/autograd/detail/thread_state.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/kernels/kernels.h>

namespace heed {

using detail::thread_state;

static Precision& current_precision() {
  std::optional<Precision>& setting = thread_state.precision;
  if (!setting) setting = kernels::active().fastest_precision();
  return *setting;
}

bool grad_enabled() { return thread_state.grad_enabled; }
NoGrad::NoGrad() : Scope(thread_state.grad_enabled, false) {}

Mode mode() { return thread_state.mode; }
UseMode::UseMode(Mode mode) : Scope(thread_state.mode, mode) {}

Precision precision() { return current_precision(); }
UsePrecision::UsePrecision(Precision precision) : Scope(current_precision(), precision) {}

std::string_view module_path() { return thread_state.module; }
InModule::InModule(std::string_view path) : Scope(thread_state.module, path) {}

PackedRows::PackedRows(const Sequences& sequences) : Scope(thread_state.rows, &sequences) {}

detail::InRegion::InRegion(const Op& op)
    : region_{op, thread_state.regions++, thread_state.region}, scope_(thread_state.region, &region_) {}

RandomState random_state() { return thread_state.random; }
void set_random_state(const RandomState& state) { thread_state.random = state; }

RandomKey next_random_key() {
  RandomState& state = thread_state.random;
  return RandomKey(state.seed) / state.step / state.site++;
}

Context Context::current() {
  current_precision();
  Context context;
  context.settings_ = static_cast<const detail::Settings&>(thread_state);
  context.module_ = thread_state.module;
  if (thread_state.rows) context.rows_ = *thread_state.rows;
  return context;
}

UseContext::UseContext(Context context) : context_(std::move(context)), scope_(thread_state, context_.settings_) {
  thread_state.module = context_.module_;
  thread_state.rows = context_.rows_ ? &*context_.rows_ : nullptr;
}

}  // namespace heed
