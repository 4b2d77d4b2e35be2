#include <heed/apps/explain/detail/dimensions.h>
#include <heed/apps/explain/trace.h>
#include <heed/autograd/autograd.h>

#include <algorithm>

namespace heed::explain {
namespace {

// A trace shows the textbook lines, with nothing rounded to bf16.
struct AsWritten {
  UseMode mode{Mode::composed};
  UsePrecision precision{Precision::f32};
};

// A model's loss does not count, since its logits are to be shown.
Region outermost(const Region* region) {
  Region found;
  for (; region; region = region->outer) {
    if (region->op.name != kernel::ProjectedLoss::op.name && region->op.name != kernel::AddDropped::op.name)
      found = {region->op, region->id};
  }
  return found;
}

// Makes the edits of one forward pass, and notes the ids of their results.
class Editor {
 public:
  explicit Editor(std::vector<Edit> edits) : edits_(std::move(edits)), seen_(edits_.size()) {}

  Tensor edited(const ForwardStep& ran) {
    Tensor value = ran.value;
    for (size_t i = 0; i < edits_.size(); ++i) {
      const Edit& edit = edits_[i];
      if (ran.op != edit.op) continue;
      if (edit.earlier == Edit::kEvery ? ran.module.ends_with(edit.module)
                                       : ran.id >= 0 && ran.module == edit.module && seen_[i]++ == edit.earlier)
        ids.insert(id_of(value = edit.apply(value)));
    }
    return value;
  }

  std::set<int64_t> ids;

 private:
  std::vector<Edit> edits_;
  std::vector<int64_t> seen_;
};

// The cursor takes the youngest operation first, and only those that the loss depends on.
std::vector<int64_t> plan_steps(const std::vector<Value>& values, int64_t loss) {
  std::vector<int64_t> steps;
  std::vector<bool> reached(values.size());
  reached[loss] = true;
  for (int64_t place = loss; place >= 0; --place) {
    if (!reached[place] || values[place].kind != Value::Kind::operation) continue;
    steps.push_back(place);
    for (const int64_t input : values[place].inputs) reached[input] = true;
  }
  return steps;
}

}  // namespace

Trace::Trace(Subject subject) : subject_(std::move(subject)) {
  for (const auto& [name, parameter] : subject_.parameters) {
    parameter.zero_grad();
    places_[id_of(parameter)] = std::ssize(values_);
    const size_t dot = name.rfind('.');
    values_.push_back({.kind = Value::Kind::parameter,
                       .name = name,
                       .module = name.substr(0, dot == std::string::npos ? 0 : dot),
                       .value = parameter.detach()});
  }

  const AsWritten as_written;
  Editor editor(subject_.edits);
  const ForwardHook keep([&](const ForwardStep& ran) {
    Tensor output = editor.edited(ran);
    if (ran.id < 0) return output;
    Value value{.kind = Value::Kind::operation,
                .name = std::string(ran.op),
                .module = std::string(ran.module),
                .formula = ran.formula,
                .gradient_rule = ran.gradient_rule,
                .region = outermost(ran.region),
                .value = output.detach()};
    for (const Tensor& input : ran.inputs) {
      const auto known = input ? places_.find(id_of(input)) : places_.end();
      value.inputs.push_back(known != places_.end() ? known->second : std::ssize(values_));
      if (known == places_.end())
        values_.push_back({.module = value.module, .value = input ? input.detach() : scalar(0)});
    }
    places_[ran.id] = places_[id_of(output)] = std::ssize(values_);
    values_.push_back(std::move(value));
    return output;
  });
  const Tensor loss = subject_.loss();
  edit_ids_ = editor.ids;

  cursor_ = backward_steps(loss);
  if (!places_.contains(id_of(loss))) fail("the subject's loss() must compute the loss, not return one made earlier");
  loss_place_ = places_.at(id_of(loss));
  values_[loss_place_].gradient = ones(loss.shape(), loss.dtype());
  planned_steps_ = plan_steps(values_, loss_place_);
  detail::name_dimensions(values_, subject_);
}

bool Trace::advance() {
  const AsWritten as_written;
  if (steps_.size() == planned_steps_.size() || !cursor_ || !cursor_->next()) return false;
  // An edit takes no step of its own, and the gradient that is shown is that of the edited value.
  const bool is_edited = edit_ids_.contains(cursor_->current().id);
  while (edit_ids_.contains(cursor_->current().id)) cursor_->next();
  const BackwardStep& step = cursor_->current();
  if (!places_.contains(step.id)) fail("the subject's loss() uses a {} that was computed outside it", step.op);
  Value& operation = values_[steps_.emplace_back(places_.at(step.id))];
  if (!is_edited) operation.gradient = step.gradient;

  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const int64_t place = operation.inputs[i];
    const Tensor& part = operation.passed.emplace_back(step.inputs[i].gradient);
    Value& input = values_[place];
    if (input.kind == Value::Kind::parameter) input.gradient = subject_.parameters[place].tensor.grad();
    if (input.kind == Value::Kind::operation && part) input.gradient = input.gradient ? input.gradient + part : part;
  }
  return true;
}

void Trace::finish() {
  while (advance()) {
  }
}

std::vector<int64_t> Trace::find(std::string_view module, std::string_view op) const {
  std::vector<int64_t> places;
  for (int64_t place = 0; place < std::ssize(values_); ++place) {
    const Value& value = values_[place];
    if (value.kind == Value::Kind::operation && value.module == module && (op.empty() || value.name == op))
      places.push_back(place);
  }
  return places;
}

Edit Trace::edit_of(int64_t place, std::function<Tensor(const Tensor&)> apply) const {
  const Value& value = (*this)[place];
  const std::vector<int64_t> alike = find(value.module, value.name);
  return {value.module, value.name, std::ranges::find(alike, place) - alike.begin(), std::move(apply)};
}

std::string Trace::label(Dimension dimension, int64_t position) const {
  const auto one_of = [](const std::vector<std::string>& names, int64_t i) {
    return i >= 0 && i < std::ssize(names) ? names[i] : "";
  };
  const auto id = static_cast<int32_t>(position);
  switch (dimension) {
    case Dimension::tokens: return one_of(subject_.tokens, position);
    case Dimension::written: return one_of(subject_.written, position);
    case Dimension::questions:
      if (position < 0 || position >= std::ssize(subject_.questions)) return "";
      return one_of(subject_.written.empty() ? subject_.tokens : subject_.written, subject_.questions[position].token);
    case Dimension::classes: return subject_.class_name ? subject_.class_name(id) : "";
    case Dimension::vocabulary: return subject_.token_name ? subject_.token_name(id) : "";
    default: return "";
  }
}

double Trace::finite_difference(int64_t place, const std::vector<int64_t>& index, double h) const {
  const Value& value = (*this)[place];
  if (value.kind == Value::Kind::constant) fail("a constant has no gradient to check");
  if (!subject_.in_f64) fail("this subject has no in_f64(), which a finite difference needs");
  if (!in_f64_) {
    in_f64_ = subject_.in_f64();
    for (const auto& [name, twin] : in_f64_->parameters) twin.assign(find_tensor(subject_.parameters, name).detach());
  }
  const Subject& precise = *in_f64_;
  const auto loss_with = [&](const std::vector<Edit>& edits) {
    const AsWritten as_written;
    Editor editor(edits);
    const ForwardHook edit([&](const ForwardStep& ran) { return editor.edited(ran); });
    return precise.loss().item();
  };
  const auto loss_when_moved = [&](double by) {
    std::vector<Edit> edits = subject_.edits;
    if (value.kind == Value::Kind::parameter) {
      const Tensor parameter = find_tensor(precise.parameters, value.name);
      const double before = parameter.at(index);
      parameter.set(index, before + by);
      const double loss = loss_with(edits);
      parameter.set(index, before);
      return loss;
    }
    const Tensor nudge = zeros(value.value.shape(), DType::f64);
    nudge.set(index, by);
    edits.push_back(edit_of(place, [nudge](const Tensor& output) { return output + nudge; }));
    return loss_with(edits);
  };
  return (loss_when_moved(h) - loss_when_moved(-h)) / (2 * h);
}

NamedTensors Trace::checkpoint_gradients() const {
  NamedTensors gradients;
  for (size_t place = 0; place < subject_.parameters.size(); ++place) {
    const Value& parameter = values_[place];
    gradients.push_back({parameter.name, parameter.gradient ? parameter.gradient : zeros(parameter.value.shape())});
  }
  return subject_.to_checkpoint_names ? subject_.to_checkpoint_names(gradients) : gradients;
}

}  // namespace heed::explain
