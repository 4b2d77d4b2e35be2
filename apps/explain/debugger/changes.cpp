// The debugger's commands that change something, and then run the model again.
#include <heed/apps/explain/debugger/debugger.h>
#include <heed/apps/explain/debugger/views.h>
#include <heed/apps/explain/examples.h>
#include <heed/data/tables/cells.h>

#include <cmath>
#include <utility>

namespace heed::explain::debugger {
namespace {

constexpr int64_t kMostUpdates = 1000;

// "a b c" gives "a b" and "c".
std::pair<std::string, std::string> with_last_word_apart(const std::string& text) {
  const size_t space = text.find_last_of(" =\t");
  if (space == std::string::npos) return {"", text};
  return {text.substr(0, text.find_last_not_of(" =\t", space) + 1), text.substr(space + 1)};
}

}  // namespace

void Debugger::start_pass(Subject subject) {
  pass_.reset();  // first, so that two passes are never in memory
  pass_ = std::make_unique<Pass>(std::move(subject));
  farthest_ = 0, is_past_end_ = false;
}

std::string Debugger::outcome_of(const Forecast& forecast) const {
  const double real = pass().trace().loss() - forecast.loss;
  const bool is_close = std::abs(real - forecast.change) <= 0.2 * std::abs(real) + 1e-6;
  return screen_.table({{screen_.label(screen_.texts("change.predicted")), screen_.number(forecast.change, 4)},
                        {screen_.label(screen_.texts("change.real")), screen_.number(real, 4)}}) +
         screen_.say(real == 0 && forecast.change == 0 ? "change.none"
                     : is_close                        ? "change.close"
                     : forecast.change == 0            ? "change.blind"
                                                       : "change.far");
}

// The position stays.
std::string Debugger::try_change(const Change& change, const std::string& heading) {
  if (!std::isfinite(pass().trace().loss())) screen_.refuse("error.not_finite");
  const int64_t position = pass().position();
  pass().go_to(pass().last_step());
  pass().go_to(position);
  const Forecast forecast = what_if_.make(pass().trace(), change);
  start_pass(forecast.subject);
  go_to(position);
  return screen_.wrapped(screen_.strong(heading)) + '\n' + outcome_of(forecast) + '\n' +
         screen_.say("change.loss", {{"before", screen_.number(forecast.loss, 6)},
                                     {"after", screen_.strong(screen_.number(pass().trace().loss(), 6))}});
}

std::string Debugger::set(const std::string& argument) {
  const auto [name, word] = with_last_word_apart(argument);
  const std::optional<double> number = data::parse_number(word);
  if (name.empty() || !number) screen_.refuse("help.set");
  const Reference reference = find_reference(screen_, pass(), name);
  if (reference.place < 0) screen_.refuse("error.own_name");
  if (reference.is_gradient) screen_.refuse("error.set_gradient");
  const Tensor& value = reference.value.value;
  const Axes axes(screen_, pass().trace(), reference.value);
  Index index(value.rank());
  int64_t at = 0;
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    if (reference.window[axis].size() != 1 && value.shape(axis) != 1)
      screen_.refuse("error.one_number", {{"shape", axes.shape_text()}});
    index[axis] = value.shape(axis) == 1 ? 0 : reference.window[axis][0];
    at = at * value.shape(axis) + index[axis];
  }
  return try_change({Change::Kind::number, reference.place, at, {*number}},
                    fmt::format("{}{}: {} → {}", reference.title, axes.index_text(index),
                                screen_.number(value.at(index), 4), screen_.number(*number, 4)));
}

std::string Debugger::off(const std::string& argument) {
  if (argument == "mask") return try_change({Change::Kind::mask}, screen_.texts("change.mask"));
  const auto [module, word] = with_last_word_apart(argument);
  const std::optional<int64_t> head = whole_number(word);
  if (!head) screen_.refuse("help.off");
  if (pass().named("weights").empty()) screen_.refuse("error.no_attention");
  const std::string within =
      module.empty() || module == "head" ? "" : module + (module.ends_with("attention") ? "." : ".attention.");
  const int64_t place = find_reference(screen_, pass(), within + "weights").place;
  return try_change(
      {Change::Kind::head, place, *head},
      screen_.texts("change.head", {{"n", word}, {"module", pass()[std::max<int64_t>(place, 0)].module}}));
}

std::string Debugger::undo(const std::string&) {
  const int64_t position = pass().position();
  Subject subject = pass().trace().subject();
  subject.edits.clear();
  what_if_.undo();
  if (const std::optional<double> rate = std::exchange(updates_, {}).given_rate()) updates_.set_rate(*rate);
  start_pass(std::move(subject));
  go_to(position);
  return screen_.say("change.undone", {{"loss", screen_.number(pass().trace().loss(), 6)}});
}

std::string Debugger::after_update(double loss_before) const {
  const double after = pass().trace().loss();
  return screen_.say(after < loss_before    ? "adam.fell"
                     : after == loss_before ? "adam.stayed"
                                            : "adam.rose",
                     {{"before", screen_.strong(screen_.number(loss_before, 6))},
                      {"after", screen_.strong(screen_.number(after, 6))}});
}

std::string Debugger::descend(const std::string&) {
  if (!std::isfinite(pass().trace().loss())) screen_.refuse("error.not_finite");
  go_to(pass().last_step());
  const auto [arithmetic, forecast] = updates_.descend(screen_, pass(), what_if_);
  start_pass(forecast.subject);
  std::string text =
      arithmetic + after_update(forecast.loss) + outcome_of(forecast) + '\n' + screen_.say("descend.again");

  const Lines examples = example_names();
  const auto example = std::ranges::find(examples, settings_.example);
  if (updates_.count() > 1) return text;
  if (example == examples.end()) return text + screen_.say("descend.files");
  if (const std::string key = "example." + *example + ".then"; screen_.texts.has(key)) text += screen_.say(key);
  return text + (example + 1 == examples.end()
                     ? screen_.say("example.last", {{"heed", settings_.program}})
                     : screen_.say("example.next", {{"heed", settings_.program}, {"name", example[1]}}));
}

std::string Debugger::adam(const std::string& argument) {
  const bool is_count = whole_number(argument).has_value();
  const int64_t count = is_count ? std::min(count_in(argument, 1), kMostUpdates) : 1;
  std::optional<Reference> reference;
  if (!argument.empty() && !is_count) reference = find_reference(screen_, pass(), argument);
  if (reference && reference->place < 0) screen_.refuse("error.own_name");
  if (reference && reference->value.kind != Value::Kind::parameter)
    screen_.refuse("error.no_weight", {{"name", reference->title}});
  if (reference && pass().sources(reference->place).empty())
    screen_.refuse("print.no_gradient", {{"name", reference->title}});

  const double before = pass().trace().loss();
  if (!std::isfinite(before)) screen_.refuse("error.not_finite");
  what_if_.keep(pass().trace().subject().parameters);
  std::string text;
  for (int64_t done = 0; done < count && std::isfinite(pass().trace().loss()); ++done) {
    go_to(pass().last_step());
    text = updates_.apply(screen_, pass(), reference);
    start_pass(pass().trace().subject());
  }
  return text + after_update(before) + screen_.say("adam.again");
}

std::string Debugger::rate(const std::string& number) {
  if (!number.empty()) {
    const double rate = data::parse_number(number).value_or(0);
    if (!(rate > 0 && rate <= 100)) screen_.refuse_word("error.rate", number, {});
    updates_.set_rate(rate);
  }
  const std::optional<double> rate = updates_.given_rate();
  return rate ? screen_.say("rate.is", {{"rate", screen_.number(*rate, 6)}}) : screen_.say("rate.open");
}

}  // namespace heed::explain::debugger
