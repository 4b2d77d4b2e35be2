#pragma once

#include <heed/autograd/random.h>
#include <heed/autograd/scopes.h>
#include <heed/autograd/tensor.h>

#include <functional>
#include <optional>

namespace heed::nn {

// How a parameter starts: normal, with this mean and standard deviation.
struct Init {
  double mean = 0;
  double std = 0;
};

// What a parameter is for. Optimizers treat these differently.
enum class Role {
  matrix,     // it multiplies vectors
  vector,     // a bias, or a norm's scale
  table,      // its rows are looked up: an embedding
  distances,  // it is added to attention's scores
};

struct Parameter {
  std::string name;  // its path, such as layers.0.attention.query.weight
  Tensor tensor;
  Init init;
  Role role;
  bool in_head;   // or else in the body
  bool is_fresh;  // it started from `init`, and not from stored values
  bool trains = true;
};

// With a rank above 0, each linear layer gets an adapter, and all other parameters are frozen. See lora.h.
struct LoraOptions {
  int64_t rank = 0;
  double alpha = 2.0 * static_cast<double>(rank);
};

// A place in a model, such as layers.0.attention, where parameters are made. `at / "query"` is a place within `at`.
// A parameter's first values follow from the seed and its path alone.
class Builder {
 public:
  // Gives a parameter's stored values, or no tensor to let it start fresh.
  using Source = std::function<Tensor(const std::string& path, const Shape& shape)>;
  // A parameter that shares its stored values takes no time or memory, but training it changes them. One that LoRA
  // freezes always shares them.
  enum class Stored { copied, shared };

  explicit Builder(uint64_t seed = kDefaultSeed, DType dtype = DType::f32, Source source = {},
                   Stored stored = Stored::copied);

  Builder operator/(std::string_view name) const;
  Builder operator/(int64_t index) const;
  Builder head() const;                              // the same place, for the parameters of a model's head
  Builder with_lora(const LoraOptions& lora) const;  // the same place, and all within it
  LoraOptions lora() const { return in_head_ ? LoraOptions() : lora_; }  // a head gets no adapters

  // With no role, it is a matrix or a vector, by its shape.
  Tensor parameter(std::string_view name, const Shape& shape, Init init, std::optional<Role> role = {}) const;
  DType dtype() const;

 private:
  friend class ModuleBase;
  struct Model;  // what all places in one model share
  std::shared_ptr<Model> model_;
  std::string path_;
  bool in_head_ = false;
  LoraOptions lora_;
};

class ModuleBase {
 public:
  const std::string& path() const { return at_.path_; }
  LoraOptions lora() const { return at_.lora(); }

  // Those of this module and all within it, by path, in the order they were made.
  NamedTensors parameters() const;
  std::vector<Parameter> describe_parameters() const;
  int64_t parameter_count() const;
  // The parameters that `which` chooses get no gradients from now on, and training leaves them alone.
  void freeze(const std::function<bool(const Parameter&)>& which) const;
  NamedTensors trained_parameters() const;  // the others
  // Takes stored values, named as parameters() are. A tensor that is missing, misshapen or left over is an error, and
  // then nothing changes.
  void load_parameters(const NamedTensors& stored) const;

  // Dropout acts only in training, which is how a new model starts. The switch is for the whole model.
  void set_training(bool training) const;
  bool training() const;

 protected:
  explicit ModuleBase(Builder at) : at_(std::move(at)) {}

 private:
  Builder at_;
};

// Switches a model's dropout off until the end of the block, and records no gradients meanwhile.
class [[nodiscard]] Evaluating {
 public:
  explicit Evaluating(const ModuleBase& model) : model_(model), was_training_(model.training()) {
    if (was_training_) model.set_training(false);  // a model that is in use is only read, so threads may share it
  }
  ~Evaluating() {
    if (was_training_) model_.set_training(true);
  }

 private:
  const ModuleBase& model_;
  bool was_training_;
  NoGrad no_grad_;
};

// A layer or a model. Derive from Module<YourClass> and write forward(); calling the module runs it under its path.
template <typename Self>
class Module : public ModuleBase {
 public:
  template <typename... Args>
  auto operator()(Args&&... args) const {
    const InModule scope(path());
    return static_cast<const Self&>(*this).forward(std::forward<Args>(args)...);
  }

 private:
  friend Self;
  explicit Module(Builder at) : ModuleBase(std::move(at)) {}
};

}  // namespace heed::nn
