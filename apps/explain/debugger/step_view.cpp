#include <heed/apps/explain/debugger/arithmetic.h>
#include <heed/apps/explain/debugger/views.h>
#include <heed/apps/explain/detail/paths.h>
#include <heed/apps/explain/what_if.h>
#include <heed/autograd/ops.h>

#include <cmath>

namespace heed::explain::debugger {
namespace {

constexpr Room kWeightRoom{.columns = 8, .rows = 4, .pages = 1};

// How much of a step is shown.
struct Detail {
  int64_t columns, rows;  // of a table
  bool has_values = false, has_shapes = false, has_received = true, has_all_passed = true, has_tables = true;
};
// From the fullest to the briefest.
constexpr Detail kDetails[] = {
    {12, 6, true, true},
    {12, 6, false, true},
    {12, 6},
    {4, 4},
    {3, 4},
    {2, 4},
    {.columns = 4, .rows = 4, .has_received = false},
    {.columns = 4, .rows = 4, .has_all_passed = false},
    {.columns = 12, .rows = 4, .has_received = false, .has_all_passed = false},
    {.columns = 12, .rows = 1, .has_received = false, .has_all_passed = false},
    {.columns = 12, .rows = 6, .has_tables = false},
};

// Small enough to be shown whole beside its gradient.
bool is_small_value(const Value& value) {
  const Shape& shape = value.value.shape();
  return value.value.size() <= 32 && std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size <= 8; });
}

class StepView {
 public:
  StepView(const Screen& screen, const Pass& pass, const Detail& detail)
      : screen_(screen),
        detail_(detail),
        pass_(pass),
        place_(pass.place_of(pass.position())),
        op_(pass[place_]),
        letters_(pass.letters(place_)) {}

  std::string text() {
    const std::string heading =
        screen_.texts(op_.module.empty() || pass_.is_scalar() ? "step.heading" : "step.heading_in",
                      {{"step", std::to_string(pass_.position())},
                       {"steps", std::to_string(pass_.last_step())},
                       {"op", op_.name},
                       {"module", op_.module}});
    std::string text = screen_.wrapped(screen_.strong(heading)) + screen_.wrapped(reason(), "  ") + '\n';
    pass_.is_scalar() ? add_scalar_rows() : add_tensor_rows();
    text += screen_.table(std::exchange(rows_, {}));
    if (!pass_.is_scalar() && !pass_.is_quiet(pass_.position())) text += tables();
    for (size_t i = 0; i < op_.inputs.size(); ++i) add_sum_row(i);
    add_winner_row();
    if (!rows_.empty()) text += '\n' + screen_.table(rows_);
    return detail_.has_values ? text : text + screen_.wrapped(screen_.faint(screen_.texts("step.more")), "  ");
  }

 private:
  const Value& input(size_t i) const { return pass_[op_.inputs[i]]; }
  Axes axes_of(const Value& value) const { return {screen_, pass_.trace(), value}; }
  void add_row(std::string_view key, const std::string& text) {
    const std::string lead = screen_.label(screen_.texts(key));
    rows_.push_back({lead == last_lead_ ? "" : lead, text});
    last_lead_ = lead;
  }
  std::string text_or(const std::string& key, std::string_view otherwise) const {
    return screen_.texts.has(key) ? screen_.texts(key) : std::string(otherwise);
  }

  // The most particular words that there are for this operation.
  std::string reason() const {
    std::string role = pass_.role(place_);
    if (role == "masked" && min(input(2).value).item() == 1) role = "unmasked";
    if (role == "logits" || role == "unbiased") {
      const std::vector<Dimension>& table = pass_[pass_.origin(op_.inputs[1])].dimensions;
      role = op_.name == "add" ? "shifted" : table.at(0) == Dimension::vocabulary ? "tied" : "logits";
    }
    const std::string general = pass_.is_quiet(pass_.position()) ? "why.quiet" : "why.other";
    const std::string why = text_or("why." + role, text_or("why." + op_.name, screen_.texts(general)));
    const std::string purpose =
        role == "projected" ? text_or(fmt::format("purpose.{}", detail::last_name(op_.module)), "") : "";
    return purpose.empty() ? why : purpose + ' ' + why;
  }

  std::string equation(const std::string& start, const std::string& arithmetic, double result) const {
    const std::string number = screen_.number(result);
    return start + (arithmetic.empty() || arithmetic == number ? "" : " = " + arithmetic) + " = " +
           screen_.strong(number);
  }

  void add_scalar_rows() {
    const auto named = [&](std::string_view formula) { return with_names(screen_, pass_, place_, formula); };
    add_row("step.forward", equation(named(op_.formula), forward_arithmetic(screen_, pass_, place_), op_.value.item()));
    add_row("step.receives", equation(named("dy"), "", op_.gradient.item()));
    for (size_t i = 0; i < op_.inputs.size(); ++i) {
      if (!op_.passed[i]) continue;
      add_row("step.passes", equation(named(rule_for(pass_, place_, i)),
                                      backward_arithmetic(screen_, pass_, place_, i, {}), op_.passed[i].item()));
    }
  }

  void add_tensor_rows() {
    const std::string& role = pass_.role(place_);
    add_row("step.forward", text_or("formula." + role, text_or("formula." + op_.name, op_.formula)));
    add_row("step.backward", text_or("rule." + role, text_or("rule." + op_.name, op_.gradient_rule)));
    Lines names;
    for (size_t i = 0; i < letters_.size(); ++i) {
      const int64_t place = i < op_.inputs.size() ? op_.inputs[i] : place_;
      const Tensor& value = pass_[place].value;
      const std::string size =
          value.rank() == 0 ? "= " + screen_.number(value.item()) : axes_of(pass_[place]).shape_text();
      const std::string title = value_title(screen_, pass_, place);
      if (detail_.has_shapes) rows_.push_back({screen_.label(letters_[i]), title + ' ' + screen_.faint(size)});
      // The heading has named the module, and the output.
      const size_t own = title.find(op_.module + '.');
      const std::string brief =
          own == std::string::npos ? title : title.substr(0, own) + title.substr(own + op_.module.size() + 1);
      if (i < op_.inputs.size()) names.push_back(letters_[i] + (value.rank() == 0 ? ' ' + size : ": " + brief));
    }
    if (!detail_.has_shapes) add_row("step.inputs", joined(names, "; "));
  }

  // Of the row whose gradient is largest.
  void add_winner_row() {
    const bool is_log = op_.name == "log_softmax";
    if ((!is_log && !is_attention_weights(op_)) || !op_.passed[0]) return;
    Index index = largest_in(op_.passed[0], shown_);
    index.back() = winner_at(op_.value, index);
    const auto label = [&](size_t from_end) {
      return token_label(pass_.trace().label(op_.dimensions.end()[-from_end], index.end()[-from_end]));
    };
    if (op_.value.rank() < 2 || label(1).empty()) return;
    const double share = is_log ? std::exp(op_.value.at(index)) : op_.value.at(index);
    add_row("step.winner", screen_.texts(is_log ? "step.chosen" : "step.attended",
                                         {{"row", label(2)}, {"winner", label(1)}, {"share", screen_.number(share)}}));
  }

  bool passes_its_own(size_t i) const {
    const Shape &passed = op_.passed[i].shape(), &received = op_.gradient.shape();
    return op_.passed[i].size() == op_.gradient.size() && passed.size() <= received.size() &&
           std::equal(passed.rbegin(), passed.rend(), received.rbegin()) &&
           max(not_equal(op_.passed[i], op_.gradient)).item() == 0;
  }

  // The values where they are small, the gradient that comes in, and those that go out. It adds rows of arithmetic.
  std::string tables() {
    std::vector<Lines> blocks;
    const auto add = [&](const std::string& title, const Value& value, const Tensor& numbers, const Window& window) {
      if (!detail_.has_tables) return;
      for (Lines& block : axes_of(value).draw(title, numbers, window)) blocks.push_back(std::move(block));
    };
    const auto window_of = [&](const Value& value, const Tensor& numbers, bool is_weight = false) {
      const Room room{std::min(detail_.columns, is_weight ? kWeightRoom.columns : INT64_MAX),
                      std::min(detail_.rows, is_weight ? kWeightRoom.rows : INT64_MAX), 1};
      return axes_of(value).choose({}, numbers, room);
    };
    bool is_small = is_small_value(op_);
    for (size_t i = 0; i < op_.inputs.size(); ++i) is_small &= is_small_value(input(i));
    for (size_t i = 0; detail_.has_values && is_small && i < op_.inputs.size(); ++i) {
      if (input(i).value.rank() > 0) add(letters_[i], input(i), input(i).value, window_of(input(i), input(i).value));
    }
    const bool is_log = op_.name == "log_softmax";
    const Window& received = shown_ = window_of(op_, is_log ? op_.passed[0] : op_.gradient);
    const std::string& y = letters_.back();
    if (detail_.has_values && op_.value.rank() > 0 && (is_small || op_.name == "softmax"))
      add(y, op_, op_.value, received);
    if (detail_.has_values && is_log) add(screen_.texts("step.probabilities"), op_, exp(op_.value), received);
    const std::string values = screen_.flow(std::exchange(blocks, {}));
    if (detail_.has_received) add(screen_.texts("step.in", {{"name", 'd' + y}}), op_, op_.gradient, received);
    bool has_passed = false;

    for (size_t i = 0; i < op_.inputs.size(); ++i) {
      const Tensor& passed = op_.passed[i];
      if (!passed) continue;
      const std::string name = 'd' + letters_[i];
      if (passed.rank() > 0 && passes_its_own(i)) {
        add_row("step.passes", screen_.texts("step.same", {{"name", name}, {"received", 'd' + y}}));
        continue;
      }
      const bool is_weight = !is_small && pass_[pass_.origin(op_.inputs[i])].kind == Value::Kind::parameter;
      const bool is_alike = passed.shape() == op_.value.shape() && op_.name != "matmul";
      const Window window = is_alike ? received : window_of(input(i), passed, is_weight);
      if (std::exchange(has_passed, true) && !detail_.has_all_passed) continue;
      add(screen_.texts("step.out", {{"name", name}}), input(i), passed, window);
      const Index index = largest_in(passed, window);
      const std::string arithmetic = backward_arithmetic(screen_, pass_, place_, i, index);
      if (arithmetic.find(' ') != std::string::npos)
        add_row("step.numbers", equation(name + axes_of(input(i)).index_text(index), arithmetic, passed.at(index)));
    }
    return values + screen_.flow(blocks);
  }

  // Of an input that other operations use too.
  void add_sum_row(size_t i) {
    const int64_t place = op_.inputs[i];
    const std::vector<int64_t>& sources = pass_.sources(place);
    if (sources.size() < 2 || (i > 0 && op_.inputs[i - 1] == place)) return;
    const std::string name = pass_.is_scalar() ? pass_.name(place) : letters_[i];
    const bool is_complete = sources.back() == pass_.position();
    add_row("step.shared", screen_.texts(is_complete ? "step.sum_done" : "step.sum_open",
                                         {{"name", name}, {"steps", listed_steps(sources)}}));
    if (!pass_.is_scalar() || !is_complete) return;
    Lines terms;
    for (int64_t step = sources.front(); step <= sources.back(); ++step) {
      const Value& user = pass_[pass_.place_of(step)];
      for (size_t use = 0; use < user.inputs.size(); ++use) {
        if (user.inputs[use] == place) terms.push_back(screen_.number(user.passed[use].item()));
      }
    }
    add_row("step.shared", equation('d' + name, joined(terms, " + "), pass_.gradient(place).item()));
  }

  const Screen& screen_;
  const Detail& detail_;
  const Pass& pass_;
  int64_t place_;
  const Value& op_;
  Lines letters_;
  std::vector<Lines> rows_;
  std::string last_lead_;
  Window shown_ = Window(op_.value.rank());  // of the output
};

}  // namespace

std::string show_step(const Screen& screen, const Pass& pass, int64_t height) {
  Screen room = screen;
  room.height = height;
  std::string text;
  for (const Detail& detail : kDetails) {
    text = room.fitted(StepView(screen, pass, detail).text());
    if (height_of(text) <= height) break;
  }
  return text;
}

}  // namespace heed::explain::debugger
