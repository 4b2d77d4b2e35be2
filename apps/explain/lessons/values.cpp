// The end of the lesson on heads: why do the values have a projection?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

#include <fmt/format.h>

namespace heed::explain::lessons {
namespace {

constexpr int64_t kValueHeads = 4;

// Two words must be fetched, and kept apart.
std::string name_both_ends(Dice& dice) {
  const Names words = dice.distinct(kAnimalList, 5);
  return fmt::format("{} ends?>{}+{}", fmt::join(words, " "), words.front(), words.back());
}

// With no projection, the values are the vectors themselves, and so each head gets a slice.
Layer valued_layer(const nn::Builder& at, bool projects) {
  const nn::BlockConfig block = toy_block(kValueHeads);
  const auto projection = [&](std::string_view name, double init_std) {
    return nn::Linear(at / name, block.width, block.width, {.init_std = init_std});
  };
  return [projects, query = projection("query", block.query_init_std), key = projection("key", block.init_std),
          value = projection("value", block.init_std),
          output = projection("output", block.init_std)](const Tensor& x, const Sequences& lines) {
    return x + output(nn::attention(query(x), key(x), projects ? value(x) : x, lines, lines, {.heads = kValueHeads}));
  };
}

// The word lies in the first head's slice and its position in the others', and training cannot move them.
void fix_embeddings(Toy& toy) {
  for (const auto& [name, table] : toy.parameters) {
    if (!name.starts_with("input.")) continue;
    const Tensor is_of_word = arange(table.shape(1)) < static_cast<double>(table.shape(1)) / kValueHeads;
    table.assign(where(name == "input.tokens.weight" ? is_of_word : logical_not(is_of_word), table.detach(), 0));
  }
  std::erase_if(toy.parameters, [](const NamedTensor& parameter) { return parameter.name.starts_with("input."); });
}

}  // namespace

void add_value_projection(Result& of_heads, uint64_t seed) {
  const Corpus corpus(name_both_ends);
  Figure values{"values", Picture::bars, Unit::share, {"fixed", "free"}, {"projected", "sliced"}};
  for (const uint64_t run : seeds_from(seed)) {
    for (const size_t row : {0, 1}) {
      for (const size_t column : {0, 1}) {
        Toy toy = make_stack(corpus,
                             {.make_layer = [&](const nn::Builder& at) { return valued_layer(at, column == 0); }}, run);
        if (row == 0) fix_embeddings(toy);
        train(toy, corpus, {.steps = 500, .rate = 1e-2}, run);
        values.add(row, column, accuracy(toy, corpus.held_out()));
      }
    }
  }
  of_heads.figures.push_back(values);
  of_heads.findings.push_back(
      aside(claim_greater("values", Unit::share, values.cells[0][0], values.cells[0][1], 0.02)));
  of_heads.findings.push_back(aside(claim_same("free", Unit::share, values.cells[1][0], values.cells[1][1], 0.1)));
}

}  // namespace heed::explain::lessons
