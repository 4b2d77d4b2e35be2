#include <heed/apps/explain/debugger/grid.h>
#include <heed/apps/explain/debugger/views.h>
#include <heed/apps/explain/detail/paths.h>
#include <heed/autograd/ops.h>

#include <cmath>
#include <set>

namespace heed::explain::debugger {
namespace {

constexpr size_t kMostQuestionsListed = 8;

std::string token_list(const Screen& screen, const Lines& tokens) {
  Lines labels(tokens.size());
  for (size_t i = 0; i < tokens.size(); ++i) labels[i] = screen.faint(fmt::format("{}:", i)) + token_label(tokens[i]);
  return joined(labels, " ");
}

// Each right answer, and the probability that the model gives it.
std::string answers_table(const Screen& screen, const Pass& pass) {
  const Trace& trace = pass.trace();
  const std::vector<Question>& questions = trace.subject().questions;
  const std::vector<int64_t> picked = pass.named("loss.picked");
  if (picked.empty() || questions.empty()) return "";
  std::vector<Lines> rows{{screen.label(screen.texts("start.at")), screen.label(screen.texts("start.answer")),
                           screen.label(screen.texts("start.probability")), screen.label("-ln(p)"),
                           screen.label(screen.texts("start.choice"))}};
  const Tensor& logs = pass[pass[picked[0]].inputs[0]].value;
  for (size_t i = 0; i < std::min(questions.size(), kMostQuestionsListed); ++i) {
    const double log_probability = pass[picked[0]].value.at({static_cast<int64_t>(i)});
    rows.push_back({token_label(trace.label(Dimension::questions, static_cast<int64_t>(i))),
                    token_label(trace.label(Dimension::classes, questions[i].answer)),
                    screen.number(std::exp(log_probability)), screen.number(-log_probability),
                    token_label(trace.label(Dimension::classes, winner_at(logs, {static_cast<int64_t>(i), 0})))});
  }
  if (questions.size() > kMostQuestionsListed) rows.push_back({"…"});
  return screen.flow({aligned(rows, 2)}).substr(1) + '\n';
}

std::string step_range(int64_t first, int64_t last) {
  return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

}  // namespace

std::string value_title(const Screen& screen, const Pass& pass, int64_t place) {
  const int64_t origin = pass.origin(place);
  if (pass[origin].kind == Value::Kind::constant) return screen.texts("value.constant");
  const std::string number = pass.step_of(place) > 0 ? fmt::format("#{} ", pass.step_of(place)) : "";
  if (origin == place || pass.name(place) == pass[place].module) return number + pass.name(place);
  const std::vector<Dimension>& dimensions = pass[place].dimensions;
  const bool by_head = std::count(dimensions.begin(), dimensions.end(), Dimension::heads) > 0;
  const bool is_turned =
      pass[place].name == "transpose" &&
      (pass[place].value.rank() == 2 || (by_head && pass[pass[place].inputs[0]].name == "transpose"));
  return number + screen.texts(is_turned ? "value.transposed"
                               : by_head ? "value.by_head"
                                         : "value.rearranged",
                               {{"name", pass.name(origin)}});
}

int64_t winner_at(const Tensor& numbers, const std::vector<int64_t>& index) {
  return static_cast<int64_t>(argmax(numbers, -1).at({index.begin(), index.end() - 1}));
}

std::string listed_steps(const std::vector<int64_t>& steps) {
  constexpr size_t kMostListed = 6;
  Lines numbers(std::min(steps.size(), kMostListed));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(steps[i]);
  if (steps.size() > kMostListed) numbers.back() = fmt::format("… {}", steps.back());
  return joined(numbers, ", ");
}

std::string show_start(const Screen& screen, const Pass& pass) {
  const Subject& subject = pass.trace().subject();
  std::string text;
  if (subject.kind != SubjectKind::formula) {
    std::vector<Lines> rows{{screen.label(screen.texts("start.tokens")), token_list(screen, subject.tokens)}};
    if (!subject.written.empty())
      rows.push_back(
          {screen.label(screen.texts(subject.kind == SubjectKind::embedder ? "start.second" : "start.written")),
           token_list(screen, subject.written)});
    if (!subject.wanted.empty()) rows.push_back({screen.label(screen.texts("start.wanted")), subject.wanted});
    const std::string own = subject.answers_are_predicted ? ' ' + screen.texts("start.predicted") : "";
    text = screen.table(rows) + '\n' +
           screen.wrapped(screen.texts(fmt::format("start.{}", name_of(subject.kind))) + own) + '\n';
  }
  if (pass.is_scalar()) text += show_parameters(screen, pass, "", INT64_MAX).substr(1) + '\n';
  text += answers_table(screen, pass);
  return text + screen.say("start.loss", {{"loss", screen.strong(screen.number(pass.trace().loss(), 6))},
                                          {"steps", std::to_string(pass.last_step())}});
}

std::string show_parameters(const Screen& screen, const Pass& pass, std::string_view part, int64_t most) {
  std::vector<std::pair<double, int64_t>> chosen;  // by the norm of the gradient, largest first
  for (int64_t place = 0; place < std::ssize(pass.trace().subject().parameters); ++place) {
    if (pass.name(place).find(part) == std::string::npos) continue;
    const double norm = norm_of(pass.gradient(place));
    chosen.emplace_back(std::isnan(norm) ? -INFINITY : -norm, place);
  }
  if (chosen.empty()) screen.refuse_word("error.parameter", part, pass.value_words());
  const int64_t count = std::ssize(chosen);
  if (count > most) {
    std::sort(chosen.begin(), chosen.end());
    chosen.resize(most);
  }

  const bool scalar = pass.is_scalar(), has_begun = pass.position() > 0;
  std::vector<Lines> rows{{screen.texts("params.name"), screen.texts(scalar ? "params.value" : "params.shape")}};
  if (has_begun) rows[0].push_back(screen.texts(scalar ? "params.gradient" : "params.norm"));
  for (std::string& heading : rows[0]) heading = screen.label(heading);
  for (const auto& [negative_norm, place] : chosen) {
    const Tensor &value = pass[place].value, gradient = pass.gradient(place);
    Lines& row =
        rows.emplace_back(Lines{pass.name(place), scalar ? screen.number(value.item()) : joined(value.shape(), " × ")});
    if (!has_begun) continue;
    row.push_back(gradient ? screen.number(scalar ? gradient.item() : norm_of(gradient)) : screen.faint("-"));
    if (gradient && pass.sources(place).back() > pass.position())
      row.push_back(screen.faint(screen.texts("params.partial")));
  }
  std::string text = screen.flow({aligned(rows, 1)});
  if (count <= most) return text;
  return text + screen.wrapped(
                    screen.texts("params.more", {{"n", std::to_string(most)}, {"all", std::to_string(count)}}), "  ");
}

std::string show_outline(const Screen& screen, const Pass& pass) {
  // The current step's modules are opened, and so are those that hold layers, such as an encoder.
  const Lines current = detail::modules_to(pass.position() > 0 ? pass.current().module : "");
  std::set<std::string> opened(current.begin(), current.end());
  for (const Value& value : pass.trace().values()) {
    if (const size_t end = value.module.find(".layers."); end != std::string::npos)
      opened.insert(value.module.substr(0, end));
  }
  const auto group_of = [&](int64_t step) {
    const std::string& module = pass[pass.place_of(step)].module;
    for (const std::string& outer : detail::modules_to(module)) {
      if (!opened.contains(outer)) return outer;
    }
    return module;
  };
  std::vector<Lines> rows;
  for (int64_t first = 1, last = 1; first <= pass.last_step(); first = ++last) {
    const std::string group = group_of(first), name = group.empty() ? screen.texts("where.top") : group;
    while (last < pass.last_step() && group_of(last + 1) == group) ++last;
    const bool is_here = first <= pass.position() && pass.position() <= last;
    rows.push_back({is_here ? "→" : " ", step_range(first, last), is_here ? screen.strong(name) : name});
  }
  const bool has_layers = !pass.named("attend").empty();
  return screen.say("where.heading",
                    {{"step", std::to_string(pass.position())}, {"steps", std::to_string(pass.last_step())}}) +
         screen.table(rows) + (has_layers ? '\n' + screen.say("where.wrappers") : "");
}

std::string show_nearby_steps(const Screen& screen, const Pass& pass, int64_t count) {
  const int64_t first = std::max<int64_t>(1, std::min(pass.position() - count / 3, pass.last_step() - count + 1));
  std::vector<Lines> rows{{" ", "#", "op", screen.texts("params.norm"), screen.texts("list.value")}};
  for (std::string& heading : rows[0]) heading = screen.label(heading);
  for (int64_t step = first; step <= pass.last_step() && step - first < count; ++step) {
    const int64_t place = pass.place_of(step);
    const bool is_taken = step <= pass.position();
    rows.push_back({step == pass.position() ? "→" : " ", std::to_string(step), pass[place].name,
                    is_taken ? screen.number(norm_of(pass[place].gradient)) : "", pass.name(place)});
    for (std::string& cell : rows.back()) cell = pass.is_quiet(step) ? screen.faint(cell) : cell;
  }
  return screen.table(rows);
}

}  // namespace heed::explain::debugger
