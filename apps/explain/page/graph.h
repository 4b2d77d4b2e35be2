// A trace as a textbook would draw it: the region of a linear layer or a norm is one node, and the views within it are
// none. Every node is a matrix, or one for each head.
#pragma once

#include <heed/apps/explain/trace.h>

#include <map>
#include <set>

namespace heed::explain {

// What the rows or the columns of a matrix count. Matrices that share an axis are cut to the same slice of it.
struct PageAxis {
  // one, tokens, written, questions, heads: always whole. channels, head_channels, entries, vocabulary, classes: not.
  std::string_view kind;
  int64_t size = 0;
  int64_t heads = 1;              // that head_channels are divided among
  std::set<int32_t> needed = {};  // in any slice
  std::vector<int32_t> kept = {};
  bool is_paired = false;  // rotary positions pair the two halves of each head, so a slice takes the same of both
};

struct PageNode {
  std::string op;
  int64_t place = 0;                 // in the trace
  std::vector<int64_t> inputs = {};  // nodes
  std::vector<int64_t> parts = {};   // nodes that it computes on the way, such as a norm's mean
  int64_t rows = 0, columns = 0;     // axes
  int64_t heads = 0;                 // 0 if it is a single matrix
  double constant = 0;               // a scale, or a norm's epsilon
  std::vector<int32_t> ids = {};     // the rows that a lookup reads
  std::vector<int32_t> learns = {};  // if given, 0 for each of those that passes no gradient: padding
  Op plain = {};                     // what a "plain" node is: the page has no rules of its own for it
  int64_t readers = 0;               // the nodes that have it as an input
};

class PageGraph {
 public:
  explicit PageGraph(const Trace& trace);

  bool is_formula() const;
  // Keeps as much of each wide axis as lets all values and gradients be at most so many numbers, or else the least.
  void cut_to(int64_t numbers, int64_t widest);

  // What the operations within a node passed to one of its inputs, together.
  Tensor passed(const PageNode& node, int64_t input) const;

  std::vector<PageNode> nodes;  // each after its inputs and parts; the loss is last
  std::vector<PageAxis> axes;
  std::vector<std::vector<int32_t>> likeliest;  // classes, for each question

 private:
  int64_t node_at(int64_t place);
  PageNode describe(int64_t place);
  std::optional<PageNode> of_attention(int64_t place);
  std::optional<PageNode> of_arithmetic(int64_t place);
  std::optional<PageNode> of_primitive(int64_t place);
  PageNode plain(int64_t place, const Op& op, const std::vector<int64_t>& operations);
  PageNode linear(int64_t place, int64_t product);
  PageNode norm(int64_t place, const std::vector<int64_t>& operations, int64_t root);
  PageNode head_norm(int64_t place);
  PageNode rotary(int64_t place, int64_t sum);
  PageNode scores(int64_t place, int64_t product);
  PageNode weighted_sum(int64_t place, int64_t product);
  PageNode lookup_of(int64_t place, int64_t lookup);
  PageNode loss();
  PageNode like_first(std::string op, int64_t place, const std::vector<int64_t>& input_places);

  std::vector<int64_t> region_to(int64_t place) const;
  std::vector<int64_t> inputs_of(const std::vector<int64_t>& operations) const;
  int64_t behind_views(int64_t place) const;
  void fit_axes(PageNode& node);
  int64_t split_among_heads(int64_t place, int64_t head_size);
  int64_t with_heads_of(int64_t head_size, int64_t node);
  void set_columns(PageNode& linear, int64_t columns);
  int64_t axis(std::string_view kind, int64_t size, int64_t heads = 1);
  int64_t axis_of(int64_t place, int64_t dimension);
  int64_t add(PageNode node);

  const Trace& trace_;
  std::map<int64_t, int64_t> node_of_place_;
};

}  // namespace heed::explain
