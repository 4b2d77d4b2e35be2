#include <heed/autograd/detail/observers.h>
#include <heed/autograd/kernels/kernels.h>
#include <heed/autograd/scopes.h>

namespace heed {
namespace {

thread_local bool recording = true;
thread_local Mode current_mode = Mode::fused;
thread_local std::string_view current_module;
thread_local const Sequences* current_rows = nullptr;

Precision& current_precision() {
  thread_local Precision setting = kernels::active().prefers_bf16() ? Precision::bf16 : Precision::f32;
  return setting;
}

}  // namespace

bool grad_enabled() { return recording; }
NoGrad::NoGrad() : Scope(recording, false) {}

Mode mode() { return current_mode; }
UseMode::UseMode(Mode mode) : Scope(current_mode, mode) {}

Precision precision() { return current_precision(); }
UsePrecision::UsePrecision(Precision precision) : Scope(current_precision(), precision) {}

std::string_view module_path() { return current_module; }
InModule::InModule(std::string_view path) : Scope(current_module, path) {}

const Sequences* detail::packed_rows() { return current_rows; }
PackedRows::PackedRows(const Sequences& sequences) : Scope(current_rows, &sequences) {}

}  // namespace heed
