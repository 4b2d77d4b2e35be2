// Settings that hold on this thread until the end of a block:  { NoGrad no_grad; ... }
#pragma once

#include <heed/autograd/precision.h>
#include <heed/autograd/sequences.h>
#include <heed/autograd/utility.h>

#include <string_view>
#include <utility>

namespace heed {

// Whether a layer runs as one fused kernel, or as the formula that the kernel stands for.
enum class Mode { fused, composed };

bool grad_enabled();
Mode mode();
Precision precision();  // by default the fastest of f32, bf16 and i16 on this processor
std::string_view module_path();

namespace detail {

// Gives a setting a value, and gives it the old one back at the end of the block.
template <typename T>
class [[nodiscard]] Scope : NoCopy {
 public:
  Scope(T& setting, T value) : setting_(setting), outer_(std::exchange(setting, value)) {}
  ~Scope() { setting_ = outer_; }

 private:
  T& setting_;
  T outer_;
};

}  // namespace detail

// Operations record nothing: for evaluation, generation and weight updates.
struct NoGrad : detail::Scope<bool> {
  NoGrad();
};

struct UseMode : detail::Scope<Mode> {
  explicit UseMode(Mode mode);
};

struct UsePrecision : detail::Scope<Precision> {
  explicit UsePrecision(Precision precision);
};

// Names the module that operations run in, for errors and steps. `path` must outlive the block.
struct InModule : detail::Scope<std::string_view> {
  explicit InModule(std::string_view path);
};

// Says whose rows a [tokens, width] tensor holds, so that dropout gives a sentence one mask in any batch.
// `sequences` must outlive the block.
struct PackedRows : detail::Scope<const Sequences*> {
  explicit PackedRows(const Sequences& sequences);
};

inline std::string_view precision_name() { return name_of(precision()); }  // in force

}  // namespace heed
