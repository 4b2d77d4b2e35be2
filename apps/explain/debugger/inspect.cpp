#include <heed/apps/explain/debugger/inspect.h>
#include <heed/apps/explain/debugger/views.h>
#include <heed/autograd/create.h>
#include <heed/autograd/ops.h>

#include <cmath>

namespace heed::explain::debugger {
namespace {

constexpr Room kPrintRoom{.columns = 16, .rows = 16, .pages = 2, .may_wrap = true};
constexpr int64_t kMostNumbersPrinted = 50'000;
constexpr int kDigitsOfOneNumber = 7;

int64_t find_place(const Pass& pass, const std::string& name) {
  for (int64_t place = 0; place < std::ssize(pass.trace().subject().parameters); ++place) {
    if (pass.name(place) == name) return place;
  }
  const int64_t current = pass.position() > 0 ? pass.place_of(pass.position()) : pass.trace().loss_place();
  if (name.empty()) return current;
  const Lines letters = pass.letters(current);
  const size_t letter = std::find(letters.begin(), letters.end(), name) - letters.begin();
  if (letter < letters.size()) return letter + 1 < letters.size() ? pass[current].inputs[letter] : current;
  if (const int64_t step = whole_number(name.substr(name[0] == '#' ? 1 : 0)).value_or(0); step != 0)
    return step >= 1 && step <= pass.last_step() ? pass.place_of(step) : -1;

  // Of names that are alike, the one that shares most of its path with the current step, and then the nearest.
  const auto remoteness = [&](int64_t place) {
    const std::string theirs = pass[place].module + '.', &ours = pass[current].module + '.';
    const auto shared = std::mismatch(theirs.begin(), theirs.end(), ours.begin(), ours.end()).first;
    const int64_t step = pass.sources(place).empty() ? 0 : pass.sources(place).front();
    return std::pair(-std::count(theirs.begin(), shared, '.'), std::abs(step - pass.position()));
  };
  const std::vector<int64_t> places = pass.named(name == "Q"   ? "query"
                                                 : name == "K" ? "key"
                                                 : name == "V" ? "value"
                                                               : name);
  const auto nearest = std::min_element(places.begin(), places.end(),
                                        [&](int64_t a, int64_t b) { return remoteness(a) < remoteness(b); });
  return nearest == places.end() ? -1 : *nearest;
}

// A checkpoint may store parameters transposed or side by side.
Tensor find_in_checkpoint(const Pass& pass, const std::string& name, bool of_gradients) {
  const Subject& subject = pass.trace().subject();
  if (!subject.to_checkpoint_names || name.find_first_of("._") == std::string::npos) return {};
  NamedTensors tensors = subject.parameters;
  for (int64_t place = 0; place < std::ssize(tensors); ++place) {
    const Tensor numbers = of_gradients ? pass.gradient(place) : pass[place].value;
    tensors[place].tensor = numbers ? numbers : zeros(pass[place].value.shape());
  }
  return find_tensor(subject.to_checkpoint_names(tensors), name);
}

std::string show_numbers(const Screen& screen, const Pass& pass, const Reference& reference, const Tensor& numbers,
                         bool is_gradient) {
  const std::string title = is_gradient ? screen.texts("print.gradient", {{"name", reference.title}}) : reference.title;
  const Axes axes(screen, pass.trace(), reference.value);
  // Of logits, the highest matter, and not those farthest from zero.
  const std::vector<Dimension>& dimensions = reference.value.dimensions;
  const bool are_logits = !is_gradient && !dimensions.empty() && dimensions.back() == Dimension::classes;
  const Window window = axes.choose(reference.window, are_logits ? softmax(numbers) : numbers, kPrintRoom);
  int64_t count = 1;
  for (const auto& positions : window) count *= std::ssize(positions);
  if (count > kMostNumbersPrinted)
    screen.refuse("error.too_many", {{"n", std::to_string(count)}, {"most", std::to_string(kMostNumbersPrinted)}});
  if (count == 1) {
    const Index index = indices_in(window)[0];
    return screen.wrapped(title + axes.index_text(index) + " = " +
                          screen.strong(screen.number(numbers.at(index), kDigitsOfOneNumber)));
  }
  const double norm = norm_of(numbers);
  std::string text =
      screen.wrapped(title + ' ' + axes.shape_text() +
                     (std::isinf(norm) ? "" : ", " + screen.texts("print.norm", {{"norm", screen.number(norm, 5)}})));
  text += screen.flow(axes.draw("", numbers, window));
  const bool was_sliced =
      std::any_of(reference.window.begin(), reference.window.end(), [](const auto& p) { return !p.empty(); });
  return axes.shows_all(window) || was_sliced ? text : text + screen.wrapped(screen.faint(screen.texts("print.part")));
}

}  // namespace

Reference find_reference(const Screen& screen, const Pass& pass, std::string_view text) {
  const size_t bracket = std::min(text.find('['), text.size());
  std::string name(text.substr(0, bracket));
  name.erase(name.find_last_not_of(' ') + 1);
  if (bracket < text.size() && !text.ends_with(']')) screen.refuse("error.bracket");

  Reference reference{.place = find_place(pass, name), .value = {}, .title = name, .window = {}};
  if (reference.place < 0 && name.size() > 1 && name[0] == 'd') {
    reference.place = find_place(pass, name.substr(1));
    reference.is_gradient = reference.place >= 0;
  }
  if (reference.place >= 0) {
    reference.value = pass[reference.place];
    reference.title = value_title(screen, pass, reference.place);
  } else {
    reference.value.value = find_in_checkpoint(pass, name, /*of_gradients=*/false);
  }
  if (!reference.value.value) screen.refuse_word("error.value", name, pass.value_words());
  const std::string_view slice = bracket < text.size() ? text.substr(bracket + 1, text.size() - bracket - 2) : "";
  reference.window.resize(reference.value.value.rank());
  if (!slice.empty()) reference.window = Axes(screen, pass.trace(), reference.value).parse(slice);
  return reference;
}

std::string show_value(const Screen& screen, const Pass& pass, const Reference& reference) {
  if (reference.is_gradient) return show_gradient(screen, pass, reference);
  return show_numbers(screen, pass, reference, reference.value.value, /*is_gradient=*/false);
}

std::string show_gradient(const Screen& screen, const Pass& pass, const Reference& reference) {
  if (reference.place < 0) {
    const Tensor stored = find_in_checkpoint(pass, reference.title, /*of_gradients=*/true);
    return show_numbers(screen, pass, reference, stored, /*is_gradient=*/true) +
           (pass.position() < pass.last_step() ? screen.say("print.so_far") : "");
  }
  const Tensor gradient = pass.gradient(reference.place);
  const std::vector<int64_t>& sources = pass.sources(reference.place);
  if (!gradient && sources.empty()) return screen.say("print.no_gradient", {{"name", reference.title}});
  const std::vector<int64_t> coming(std::upper_bound(sources.begin(), sources.end(), pass.position()), sources.end());
  if (!gradient) return screen.say("print.not_yet", {{"name", reference.title}, {"step", std::to_string(coming[0])}});
  return show_numbers(screen, pass, reference, gradient, /*is_gradient=*/true) +
         (coming.empty() ? "" : screen.say("print.partial", {{"steps", listed_steps(coming)}}));
}

std::string check_gradient(const Screen& screen, Pass& pass, const Reference& reference) {
  constexpr double kStep = 1e-5, kTolerance = 1e-3, kRounding = 1e-6;
  const int64_t place = reference.place, position = pass.position();
  if (place < 0) screen.refuse("error.own_name");
  const std::vector<int64_t>& sources = pass.sources(place);
  if (sources.empty() && place != pass.trace().loss_place())
    screen.refuse("print.no_gradient", {{"name", reference.title}});
  const int64_t complete = sources.empty() ? 0 : sources.back();
  pass.go_to(complete);
  const Tensor gradient = pass.gradient(place);
  pass.go_to(position);

  const Index index = largest_in(gradient, reference.window);
  const double engine = gradient.at(index), measured = pass.trace().finite_difference(place, index, kStep);
  const double gap = std::abs(engine - measured);
  const char* verdict = gap <= kTolerance * std::abs(measured) ? "check.agree"
                        : gap <= kRounding                     ? "check.rounding"
                                                               : "check.differ";
  const std::string element = reference.title + Axes(screen, pass.trace(), reference.value).index_text(index);
  return screen.say("check.heading", {{"name", element}, {"h", screen.number(kStep)}}) +
         screen.table({{screen.label("(loss(x + h) - loss(x - h)) / 2h"), screen.number(measured, kDigitsOfOneNumber)},
                       {screen.label(screen.texts("check.engine")), screen.number(engine, kDigitsOfOneNumber)}}) +
         screen.say(verdict, {{"gap", fmt::format("{:.1g}", gap)}}) +
         (complete > position ? screen.say("check.ahead", {{"step", std::to_string(complete)}}) : "");
}

}  // namespace heed::explain::debugger
