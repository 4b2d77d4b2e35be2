// Tensors as tables with labelled rows and columns.
#pragma once

#include <heed/apps/explain/debugger/screen.h>
#include <heed/apps/explain/trace.h>

namespace heed::explain::debugger {

using Index = std::vector<int64_t>;
// For each axis, the positions to show. None means that they are still to be chosen.
using Window = std::vector<std::vector<int64_t>>;

// The most positions to choose: of the last axis, of the one before, and of any other.
struct Room {
  int64_t columns, rows, pages;
  bool may_wrap = false;  // to show all columns, where they are that few
};

// The axes of a value, and so of its gradient. The batch axis, always of one text, is not shown.
class Axes {
 public:
  Axes(const Screen& screen, const Trace& trace, const Value& value)
      : screen_(screen), trace_(trace), shape_(value.value.shape()), dimensions_(value.dimensions) {
    dimensions_.resize(shape_.size());
  }

  std::string shape_text() const;                    // [2 heads, 5 tokens, 16]
  std::string index_text(const Index& index) const;  // [head 0, 1:cat, 3]

  // Reads what stands between the brackets of x[0, cat, 2:5].
  Window parse(std::string_view slice) const;
  // Fills in what is not chosen. Of tokens or classes it takes those where `numbers` is largest, of others the first.
  Window choose(Window window, const Tensor& numbers, Room room) const;
  bool shows_all(const Window& window) const;
  // One block for each matrix, or several if it is wider than the screen. The title may be empty.
  std::vector<Lines> draw(const std::string& title, const Tensor& numbers, const Window& window) const;

 private:
  std::string token_at(size_t axis, int64_t position) const;
  std::string heading(size_t axis, int64_t position) const;
  int64_t position_of(size_t axis, const std::string& word) const;
  std::string extent(const Window& window, size_t first_axis) const;

  const Screen& screen_;
  const Trace& trace_;
  Shape shape_;
  std::vector<Dimension> dimensions_;
};

// A token as a label: its spaces and line breaks can be seen.
std::string token_label(std::string_view token);

Window whole_window(const Shape& shape);
std::vector<Index> indices_in(const Window& window);
// Where in the window the numbers are farthest from zero. An axis with nothing chosen counts whole.
Index largest_in(Tensor numbers, const Window& window);

}  // namespace heed::explain::debugger
