#include <heed/apps/explain/debugger/debugger.h>
#include <heed/apps/explain/debugger/views.h>
#include <heed/apps/explain/detail/paths.h>
#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/graphviz.h>
#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/normalizers.h>

#include <cmath>

namespace heed::explain::debugger {
namespace {

constexpr size_t kLongestLine = 1000;
constexpr int64_t kMostParametersAtEnd = 10;

std::string trimmed(std::string_view text) { return std::string(data::trim_end(data::trim_start(text))); }

}  // namespace

const std::vector<Debugger::Command>& Debugger::commands() {
  static const std::vector<Command> kCommands = {
      {"next", "n", &Debugger::next},    {"back", "b", &Debugger::back},   {"step", "s", &Debugger::step},
      {"over", "o", &Debugger::over},    {"to", "t", &Debugger::to},       {"end", "e", &Debugger::end},
      {"show", "", &Debugger::show},     {"where", "w", &Debugger::where}, {"list", "l", &Debugger::list},
      {"print", "p", &Debugger::print},  {"grad", "g", &Debugger::grad},   {"check", "c", &Debugger::check},
      {"params", "", &Debugger::params}, {"adam", "a", &Debugger::adam},   {"rate", "", &Debugger::rate},
      {"digits", "", &Debugger::digits}, {"graph", "", &Debugger::graph},  {"help", "h", &Debugger::help},
      {"set", "", &Debugger::set},       {"off", "", &Debugger::off},      {"descend", "d", &Debugger::descend},
      {"undo", "u", &Debugger::undo},    {"quit", "q", &Debugger::quit}};
  return kCommands;
}

Lines Debugger::command_names() { return transformed<std::string>(commands(), &Command::name); }

const Debugger::Command& Debugger::find_command(const std::string& word) const {
  // What other debuggers and shells call them.
  static const std::map<std::string, std::string> kOtherNames = {
      {"?", "help"}, {"exit", "quit"}, {"continue", "end"}, {"run", "end"}, {"prev", "back"}, {"gradient", "grad"}};
  std::string name = data::lower_case(word, nullptr);
  if (kOtherNames.contains(name)) name = kOtherNames.at(name);
  for (const Command& command : commands()) {
    if (name == command.name || name == command.short_name) return command;
  }
  screen_.refuse_word("error.command", name, command_names());
}

Debugger::Debugger(Subject subject, Settings settings)
    : settings_(std::move(settings)),
      screen_{.texts = Texts("step", settings_.language), .colour = settings_.colour},
      pass_(std::make_unique<Pass>(std::move(subject))) {
  if (pass().is_scalar()) screen_.digits = 4;
}

void Debugger::set_size(int64_t width, int64_t height) {
  constexpr int64_t kPromptLines = 2;
  screen_.width = std::clamp<int64_t>(width, 30, 140);
  screen_.height = height - kPromptLines;
}

std::string Debugger::greeting(bool lists_examples) const {
  const std::string key = "example." + settings_.example;
  std::string text;
  if (lists_examples)
    text = screen_.say("examples", {{"heed", settings_.program}, {"names", joined(example_names(), ", ")}}) + '\n';
  if (!settings_.example.empty())
    text += screen_.wrapped(screen_.strong(screen_.texts(key))) + '\n' + screen_.say(key + ".story") + '\n';
  return screen_.fitted(text + show_start(screen_, pass()) + '\n' + screen_.say("start.keys"));
}

Reply Debugger::run(std::string_view line) {
  try {
    if (line.size() > kLongestLine) screen_.refuse("error.long_line", {{"most", std::to_string(kLongestLine)}});
    const std::string text = trimmed(data::decode_text(line, "the command"));
    if (text.starts_with('#')) return {};
    const size_t space = std::min(text.find_first_of(" \t"), text.size());
    const Command& command = find_command(text.empty() ? "next" : text.substr(0, space));
    const std::string argument = trimmed(text.substr(space)), reply = (this->*command.run)(argument);
    return {argument == "all" || is_one_of(command.name, "print grad") ? reply : screen_.fitted(reply)};
  } catch (const Error& error) {
    return {screen_.wrapped(error.what()), /*is_error=*/true};
  }
}

Lines Debugger::completions(std::string_view line) const {
  const Lines words = data::split_words<std::string>(line);
  const std::string start(line.substr(line.rfind(' ') + 1));
  const auto follows = [&](std::string_view commands) { return is_one_of(words[0], commands); };
  Lines known = words.size() <= (start.empty() ? 0 : 1) || follows("help h") ? command_names()
                : follows("to t over o")                                     ? pass().stop_words()
                : follows("print p grad g check c adam a params set")        ? pass().value_words()
                                                                             : Lines();
  // A path is completed one name at a time.
  std::erase_if(known, [&](const std::string& word) { return !word.starts_with(start); });
  for (std::string& word : known) word.erase(std::min(word.find('.', start.size()), word.size() - 1) + 1);
  std::sort(known.begin(), known.end());
  known.erase(std::unique(known.begin(), known.end()), known.end());
  return known;
}

std::string Debugger::finish() {
  if (updates_.count() > 0 && farthest_ == 0) return "";
  const std::string ending = is_past_end_ ? "" : show_ending() + '\n';
  return updates_.count() > 0 || !std::isfinite(pass().trace().loss()) ? ending : ending + descend("");
}

int64_t Debugger::count_in(const std::string& argument, int64_t otherwise) const {
  const int64_t count = argument.empty() ? otherwise : whole_number(argument).value_or(0);
  if (count < 1) screen_.refuse_word("error.count", argument, {});
  return std::min<int64_t>(count, INT32_MAX);
}

void Debugger::go_to(int64_t position) {
  is_past_end_ = false;
  while (farthest_ < position) {
    pass().go_to(++farthest_);
    if (settings_.on_step) settings_.on_step(pass(), farthest_);
  }
  pass().go_to(position);
}

std::string Debugger::arrive(int64_t position, std::string note) {
  Lines passed;
  for (; position <= pass().last_step() && pass().is_quiet(position); ++position) {
    const std::string& op = pass()[pass().place_of(position)].name;
    if (std::count(passed.begin(), passed.end(), op) == 0) passed.push_back(op);
  }
  if (!passed.empty())
    note += screen_.wrapped(screen_.faint(screen_.texts("step.passed_over", {{"ops", joined(passed, ", ")}})));
  if (position > pass().last_step()) return note + end("");
  go_to(position);
  return note + show_step(screen_, pass(), screen_.height - height_of(note));
}

std::string Debugger::show_ending() {
  go_to(pass().last_step());
  is_past_end_ = true;
  return screen_.wrapped(
             screen_.strong(screen_.texts("end.heading", {{"loss", screen_.number(pass().trace().loss(), 6)}}))) +
         screen_.wrapped(screen_.texts(pass().is_scalar() ? "end.scalars" : "end.tensors"), "  ") +
         show_parameters(screen_, pass(), "", kMostParametersAtEnd);
}

std::string Debugger::next(const std::string& count) {
  int64_t left = count_in(count, 1), position = pass().position() + 1;
  if (is_past_end_) return descend("");
  for (; left > 1 && position <= pass().last_step(); ++position) left -= pass().is_quiet(position) ? 0 : 1;
  return arrive(position);
}

std::string Debugger::step(const std::string& count) {
  const int64_t position = pass().position() + count_in(count, 1);
  if (position > pass().last_step()) return end("");
  go_to(position);
  return show("");
}

std::string Debugger::back(const std::string& count) {
  int64_t position = pass().position() + (is_past_end_ ? 1 : 0);
  for (int64_t left = count_in(count, 1); left > 0 && position > 0;) {
    --position;
    if (position == 0 || !pass().is_quiet(position)) --left;
  }
  go_to(position);
  return show("");
}

std::string Debugger::over(const std::string& module) {
  const int64_t position = pass().position();
  if (position == pass().last_step()) return end("");
  // The module by that name which this step is in, or else the next one.
  std::string_view path = pass()[pass().place_of(std::max<int64_t>(position, 1))].module;
  int64_t inside = std::max<int64_t>(position, 1);
  if (!module.empty()) {
    while (inside <= pass().last_step() &&
           (path = detail::path_through(pass()[pass().place_of(inside)].module, module)).empty())
      ++inside;
    if (path.empty())
      screen_.refuse_word("error.module", module, pass().named(module).empty() ? pass().stop_words() : Lines());
  }
  pass().go_to(inside);
  return pass().over(path) ? arrive(pass().position()) : end("");
}

std::string Debugger::to(const std::string& name) {
  if (name.empty()) screen_.refuse("help.to");
  if (name == "end") return end("");
  if (const auto number = whole_number(name == "start" ? "0" : name.substr(name[0] == '#' ? 1 : 0))) {
    if (*number < 0 || *number > pass().last_step())
      screen_.refuse("error.step", {{"last", std::to_string(pass().last_step())}});
    go_to(*number);
    return show("");
  }
  std::vector<int64_t> steps = pass().find(name);
  const bool is_stop = !steps.empty();
  // Otherwise it is a value, whose step is that of its operation, or the one that completes a parameter's gradient.
  for (const int64_t place : is_stop ? std::vector<int64_t>() : pass().named(name)) {
    if (pass().step_of(place) > 0)
      steps.push_back(pass().step_of(place));
    else if (!pass().sources(place).empty())
      steps.push_back(pass().sources(place).back());
  }
  if (steps.empty()) screen_.refuse_word("error.stop", name, pass().stop_words());
  std::sort(steps.begin(), steps.end());
  const auto ahead = std::upper_bound(steps.begin(), steps.end(), pass().position());
  const int64_t position = ahead != steps.end() ? *ahead : steps.back();
  const std::string note = ahead != steps.end() ? "" : screen_.say("step.none_ahead");
  // Entering a module is no reason to stop at a reshape.
  if (is_stop && !name.ends_with(pass()[pass().place_of(position)].name) && position < pass().last_step())
    return arrive(position, note);
  go_to(position);
  return note + show_step(screen_, pass(), screen_.height - height_of(note));
}

std::string Debugger::end(const std::string&) {
  const std::string ending = show_ending();
  return ending + '\n' + screen_.say("end.keys");
}

std::string Debugger::show(const std::string& how_much) {
  if (!how_much.empty() && how_much != "all") screen_.refuse("help.show");
  if (is_past_end_) return end("");
  return pass().position() == 0 ? show_start(screen_, pass())
                                : show_step(screen_, pass(), how_much.empty() ? screen_.height : INT64_MAX);
}

std::string Debugger::where(const std::string&) { return show_outline(screen_, pass()); }

std::string Debugger::list(const std::string& count) { return show_nearby_steps(screen_, pass(), count_in(count, 15)); }

std::string Debugger::print(const std::string& name) {
  return show_value(screen_, pass(), find_reference(screen_, pass(), name));
}

std::string Debugger::grad(const std::string& name) {
  return show_gradient(screen_, pass(), find_reference(screen_, pass(), name));
}

std::string Debugger::check(const std::string& name) {
  // With no name, it is what the step has just worked out: the gradient of its first input that has one.
  std::string chosen = name;
  const int64_t place = pass().place_of(std::max<int64_t>(pass().position(), 1));
  for (const int64_t input : pass()[place].inputs) {
    if (chosen.empty() && !pass().sources(input).empty())
      chosen = pass().step_of(input) > 0 ? std::to_string(pass().step_of(input)) : pass().name(input);
  }
  return check_gradient(screen_, pass(), find_reference(screen_, pass(), chosen));
}

std::string Debugger::params(const std::string& part) {
  return show_parameters(screen_, pass(), part, INT64_MAX).substr(1);
}

std::string Debugger::digits(const std::string& count) {
  constexpr int64_t kMostDigits = 9;  // enough to tell any two f32 apart
  screen_.digits = static_cast<int>(std::min(count_in(count, screen_.digits), kMostDigits));
  return screen_.say("digits.are", {{"n", std::to_string(screen_.digits)}});
}

std::string Debugger::graph(const std::string& file) {
  const bool is_quoted = file.size() > 1 && (file[0] == '"' || file[0] == '\'') && file.back() == file[0];
  const std::string path = is_quoted ? file.substr(1, file.size() - 2) : file;
  // So that a slip cannot replace a file of another kind.
  if (!path.ends_with(".dot") && !path.ends_with(".gv")) screen_.refuse("error.graph_name");
  if (settings_.save) settings_.save(path, to_graphviz(pass()));
  return screen_.say("graph.saved", {{"file", data::on_one_line(path)}});
}

std::string Debugger::help(const std::string& command) {
  if (command.empty()) {
    std::vector<Lines> rows;
    for (const std::string group : {"move", "look", "change", "other"})
      rows.push_back({screen_.label(screen_.texts("group." + group)), screen_.texts("group." + group + ".commands")});
    return screen_.table(rows) + '\n' + screen_.say("help");
  }
  const Command& known = find_command(command);
  return screen_.table({{screen_.label(screen_.texts(fmt::format("usage.{}", known.name))),
                         std::string(known.short_name), screen_.texts(fmt::format("help.{}", known.name))}});
}

std::string Debugger::quit(const std::string&) {
  has_quit_ = true;
  return "";
}

}  // namespace heed::explain::debugger
