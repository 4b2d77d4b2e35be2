#include <heed/apps/explain/debugger/grid.h>
#include <heed/autograd/create.h>
#include <heed/autograd/ops.h>
#include <heed/data/text/strings.h>

#include <cmath>
#include <numeric>

namespace heed::explain::debugger {
namespace {

constexpr int64_t kWidestToken = 14;

std::vector<int64_t> range_of(int64_t begin, int64_t end) {
  std::vector<int64_t> positions(end - begin);
  std::iota(positions.begin(), positions.end(), begin);
  return positions;
}

// Only what the window has chosen.
Tensor cut_to(Tensor numbers, const Window& window) {
  for (int64_t axis = 0; axis < std::ssize(window); ++axis) {
    if (window[axis].empty() || std::ssize(window[axis]) == numbers.shape(axis)) continue;
    const Tensor positions = tensor(std::vector<int32_t>(window[axis].begin(), window[axis].end()));
    numbers = transpose(lookup(transpose(numbers, 0, axis), positions), 0, axis);
  }
  return numbers;
}

// The `count` positions along an axis whose numbers are largest, in that order.
std::vector<int64_t> largest_along(const Tensor& numbers, int64_t axis, int64_t count) {
  std::vector<double> sizes =
      sum(reshape(square(transpose(numbers, 0, axis)), {numbers.shape(axis), -1}), 1).to_vector<double>();
  for (double& size : sizes) size = std::isnan(size) ? INFINITY : size;
  std::vector<int64_t> positions = range_of(0, std::ssize(sizes));
  std::partial_sort(positions.begin(), positions.begin() + count, positions.end(),
                    [&](int64_t a, int64_t b) { return sizes[a] != sizes[b] ? sizes[a] > sizes[b] : a < b; });
  positions.resize(count);
  return positions;
}

std::string_view axis_key(Dimension dimension) {
  switch (dimension) {
    case Dimension::heads: return "axis.heads";
    case Dimension::tokens:
    case Dimension::questions: return "axis.tokens";
    case Dimension::written: return "axis.written";
    case Dimension::classes: return "axis.classes";
    case Dimension::vocabulary: return "axis.vocabulary";
    default: return "";
  }
}

}  // namespace

std::string token_label(std::string_view token) {
  std::string label;
  for (const char c : data::on_one_line(token)) label += c == ' ' ? "␣" : std::string(1, c);
  return clipped(label, kWidestToken);
}

Window whole_window(const Shape& shape) {
  Window window(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) window[axis] = range_of(0, shape[axis]);
  return window;
}

std::vector<Index> indices_in(const Window& window) {
  std::vector<Index> indices(1);
  for (const auto& positions : window) {
    for (const Index& start : std::exchange(indices, {})) {
      for (const int64_t position : positions) indices.emplace_back(start).push_back(position);
    }
  }
  return indices;
}

Index largest_in(Tensor numbers, const Window& window) {
  numbers = cut_to(numbers, window);
  auto flat = static_cast<int64_t>(argmax(abs(reshape(numbers, {-1}))).item());
  Index index(window.size());
  for (int64_t axis = numbers.rank() - 1; axis >= 0; flat /= numbers.shape(axis--)) {
    const int64_t position = flat % numbers.shape(axis);
    index[axis] = window[axis].empty() ? position : window[axis][position];
  }
  return index;
}

std::string Axes::token_at(size_t axis, int64_t position) const {
  return token_label(trace_.label(dimensions_[axis], position));
}

std::string Axes::heading(size_t axis, int64_t position) const {
  if (dimensions_[axis] == Dimension::heads) return screen_.texts("grid.head", {{"n", std::to_string(position)}});
  const std::string token = token_at(axis, position);
  return token.empty() ? std::to_string(position) : fmt::format("{}:{}", position, token);
}

std::string Axes::shape_text() const {
  Lines sizes;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (dimensions_[axis] == Dimension::batch) continue;
    const bool is_second_text =
        dimensions_[axis] == Dimension::written && trace_.subject().kind == SubjectKind::embedder;
    const std::string key(axis_key(is_second_text ? Dimension::tokens : dimensions_[axis])),
        size = std::to_string(shape_[axis]);
    sizes.push_back(key.empty() ? size : screen_.texts(shape_[axis] == 1 ? key + ".one" : key, {{"n", size}}));
  }
  return sizes.empty() ? screen_.texts("grid.scalar") : '[' + joined(sizes, ", ") + ']';
}

std::string Axes::index_text(const Index& index) const {
  Lines positions;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (dimensions_[axis] != Dimension::batch) positions.push_back(heading(axis, index[axis]));
  }
  return positions.empty() ? "" : '[' + joined(positions, ", ") + ']';
}

int64_t Axes::position_of(size_t axis, const std::string& word) const {
  const int64_t size = shape_[axis];
  if (const auto number = whole_number(word); number && *number >= -size && *number < size)
    return *number < 0 ? *number + size : *number;
  for (const std::string& wanted : {word, "␣" + word}) {
    for (int64_t position = 0; position < size && !whole_number(word); ++position) {
      if (token_at(axis, position) == wanted) return position;
    }
  }
  screen_.refuse("error.position",
                 {{"word", token_label(word)}, {"last", std::to_string(size - 1)}, {"shape", shape_text()}});
}

Window Axes::parse(std::string_view slice) const {
  Window window(shape_.size());
  Lines parts = data::split_words<std::string>(slice, ", ");
  // "head 1" is how an index is shown.
  if (parts.size() > 1 && parts[0] == "head" &&
      std::count(dimensions_.begin(), dimensions_.end(), Dimension::heads) > 0)
    parts.erase(parts.begin());
  size_t axis = parts.size() < shape_.size() && dimensions_[0] == Dimension::batch ? 1 : 0;
  for (const std::string& part : parts) {
    if (axis == shape_.size()) screen_.refuse("error.axes", {{"shape", shape_text()}});
    const size_t colon = part.find(':');
    const std::string from = part.substr(0, colon), to = colon == std::string::npos ? "" : part.substr(colon + 1);
    const int64_t size = shape_[axis], first = from.empty() ? 0 : position_of(axis, from);
    // 2:cat is one position, as a table heads it.
    if (colon == std::string::npos || (!to.empty() && !whole_number(to) && to == token_at(axis, first))) {
      window[axis++] = {first};
      continue;
    }
    const int64_t end = to.empty() || whole_number(to).value_or(0) >= size ? size : position_of(axis, to);
    if (end <= first) screen_.refuse("error.empty_slice", {{"word", token_label(part)}});
    window[axis++] = range_of(first, end);
  }
  return window;
}

Window Axes::choose(Window window, const Tensor& numbers, Room room) const {
  const size_t rank = shape_.size();
  window.resize(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!window[axis].empty()) continue;
    const int64_t most = axis + 1 == rank ? room.columns : axis + 2 == rank ? room.rows : room.pages;
    const int64_t count = axis + 2 == rank && shape_[axis] <= most + 2 ? shape_[axis] : std::min(most, shape_[axis]);
    const bool is_named = !trace_.label(dimensions_[axis], 0).empty();
    std::vector<int64_t> positions = is_named && (count < shape_[axis] || axis + 1 == rank)
                                         ? largest_along(cut_to(numbers, window), static_cast<int64_t>(axis), count)
                                         : range_of(0, count);
    if (axis + 1 == rank && (count < shape_[axis] || !room.may_wrap)) {
      int64_t used = 2, fitting = 0;
      for (size_t i = 0; rank > 1 && i < window[axis - 1].size(); ++i)
        used = std::max(used, 2 + width_of(heading(axis - 1, window[axis - 1][i])));
      for (const int64_t position : positions) {
        used += 2 + std::max<int64_t>(screen_.digits + 6, width_of(heading(axis, position)));
        fitting += used < screen_.width || fitting == 0 ? 1 : 0;
      }
      positions.resize(fitting);
    }
    std::sort(positions.begin(), positions.end());
    window[axis] = positions;
  }
  return window;
}

bool Axes::shows_all(const Window& window) const { return extent(window, 0).empty(); }

// "6 of 12 rows, 5 of 768 columns", or nothing if all is there.
std::string Axes::extent(const Window& window, size_t first_axis) const {
  Lines parts;
  for (size_t axis = first_axis; axis < shape_.size(); ++axis) {
    if (std::ssize(window[axis]) == shape_[axis]) continue;
    parts.push_back(screen_.texts(axis + 1 == shape_.size() ? "grid.columns" : "grid.rows",
                                  {{"n", std::to_string(window[axis].size())}, {"all", std::to_string(shape_[axis])}}));
  }
  return joined(parts, ", ");
}

std::vector<Lines> Axes::draw(const std::string& title, const Tensor& numbers, const Window& window) const {
  const size_t rank = shape_.size(), paged = std::max<size_t>(rank, 2) - 2;
  if (rank == 0) return {{screen_.strong(title) + " = " + screen_.number(numbers.item())}};
  std::vector<Lines> blocks;
  for (Index index : indices_in({window.begin(), window.begin() + static_cast<int64_t>(paged)})) {
    Lines notes;
    for (size_t axis = 0; axis < paged; ++axis) {
      if (shape_[axis] > 1) notes.push_back(heading(axis, index[axis]));
    }
    if (const std::string part = extent(window, paged); !part.empty()) notes.push_back(part);
    std::string head = screen_.strong(title);
    if (!notes.empty()) head += (title.empty() ? "(" : "  (") + screen_.faint(joined(notes, ", ")) + ')';

    index.resize(rank);
    std::vector<Lines> labels(1 + (rank > 1 ? window[paged].size() : 1), Lines(1));
    for (size_t row = 1; rank > 1 && row < labels.size(); ++row)
      labels[row][0] = screen_.label(heading(paged, window[paged][row - 1]));
    std::vector<Lines> cells = labels;
    const auto end_block = [&] {
      Lines& block = blocks.emplace_back(aligned(std::exchange(cells, labels), 1));
      if (!head.empty()) block.insert(block.begin(), head);
      head = screen_.faint(screen_.texts("grid.continued"));
    };
    int64_t used = 0;
    for (const int64_t column : window.back()) {
      Lines added(labels.size(), screen_.label(heading(rank - 1, index.back() = column)));
      for (size_t row = 1; row < labels.size(); ++row) {
        if (rank > 1) index[paged] = window[paged][row - 1];
        added[row] = screen_.number(numbers.at(index));
      }
      if (cells[0].size() > 1 && used + 2 + width_of(added) >= screen_.width) end_block();
      used = (cells[0].size() == 1 ? 2 + width_of(aligned(labels)) : used) + 2 + width_of(added);
      for (size_t row = 0; row < labels.size(); ++row) cells[row].push_back(added[row]);
    }
    end_block();
  }
  return blocks;
}

}  // namespace heed::explain::debugger
