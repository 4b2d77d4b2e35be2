// The page of `heed explain`: a model's forward and backward pass, in one HTML file that needs no other.
#pragma once

#include <heed/apps/explain/language.h>
#include <heed/apps/explain/trace.h>

namespace heed::explain {

// Of a text, and of a target. A page holds every attention weight, and their number grows as the square of this.
inline constexpr int64_t kMaxPageTokens = 64;

struct PageOptions {
  std::string title = "heed";  // what the page calls the model
  Language language = Language::en;
};

// Takes whatever steps the trace has left. Its subject's loss must be a model's, a cross-entropy, or a small formula
// like those of the examples. A program's own operation or fused kernel is shown with its formula and its numbers, but
// not with the sum behind each number.
std::string to_page(Trace& trace, const PageOptions& options = {});

}  // namespace heed::explain
