// The likeliest token at each step need not lead to the likeliest text, so beam search follows several texts at once.
// Its choices are those of `transformers` with a length penalty of 1 and no early stopping.
#include <heed/autograd/error.h>
#include <heed/autograd/ops/softmax.h>
#include <heed/nn/detail/drafts.h>

#include <algorithm>
#include <cmath>

namespace heed::nn::detail {
namespace {

// Adds `item` to a list that holds the `most` highest scores, best first. Of equal scores, the earlier wins.
template <typename Item>
void keep_best(std::vector<Item>& best, Item item, int64_t most) {
  const auto worse = std::find_if(best.begin(), best.end(), [&](const Item& kept) { return kept.score < item.score; });
  best.insert(worse, std::move(item));
  if (std::ssize(best) > most) best.pop_back();
}

struct Beam {
  std::vector<int32_t> ids;
  float score = 0;    // the log of its probability
  int32_t draft = 0;  // the one that it continues, until that is extended; then its own
};

struct Candidate {
  const Beam* parent;
  int32_t token;
  float score;
};

struct Finished {
  Generation text;
  float score;  // for each token: the total could only fall as a text grows, and so would favour short ones
};

// The search for one input's text.
struct Search {
  std::vector<Beam> beams;  // best first; none once the search is over
  std::vector<Finished> finished = {};

  // The best ways to add a token to any beam. `log_probabilities` is [drafts, vocabulary].
  std::vector<Candidate> candidates(const std::vector<float>& log_probabilities, int64_t vocabulary,
                                    int64_t most) const {
    std::vector<Candidate> best;
    float to_beat = -INFINITY;
    for (const Beam& beam : beams) {
      for (int32_t token = 0; token < vocabulary; ++token) {
        const float score = beam.score + log_probabilities[beam.draft * vocabulary + token];
        if (!(score > to_beat)) continue;
        keep_best(best, {&beam, token, score}, most);
        if (std::ssize(best) == most) to_beat = best.back().score;
      }
    }
    if (best.empty()) fail("beam search: expected finite logits, got none that can win. The weights may be damaged");
    return best;
  }

  // Each of `ranked` would be a text of `length` tokens.
  void advance(const std::vector<Candidate>& ranked, int64_t length, int32_t end_token,
               const GenerationOptions& options) {
    const auto per_token = [&](float score) { return score / static_cast<float>(length); };
    std::vector<Beam> next;
    for (int64_t rank = 0; rank < std::ssize(ranked); ++rank) {
      const auto [parent, token, score] = ranked[rank];
      Generation text{parent->ids, token == end_token ? StopReason::end_token : StopReason::max_tokens};
      if (token != end_token) text.ids.push_back(token);
      if (token == end_token || length == options.max_tokens) {
        if (rank < options.beams) keep_best(finished, {std::move(text), per_token(score)}, options.beams);
      } else if (std::ssize(next) < options.beams) {
        next.push_back({std::move(text.ids), score, parent->draft});
      }
    }
    // It is over when enough texts are finished and the best beam, if it ended here, would beat none of them.
    if (!next.empty() && std::ssize(finished) == options.beams && per_token(next[0].score) <= finished.back().score)
      next.clear();
    beams = std::move(next);
  }
};

}  // namespace

std::vector<Generation> beam_search(Drafts& drafts, int64_t inputs, int32_t end_token,
                                    const GenerationOptions& options) {
  std::vector<Search> searches;
  searches.reserve(inputs);
  for (int32_t input = 0; input < inputs; ++input) searches.push_back({{Beam{.ids = {}, .draft = input}}});

  for (int64_t length = 1; length <= options.max_tokens; ++length) {
    const Tensor logits = drafts.next_logits();
    const int64_t vocabulary = logits.shape(1);
    std::vector<float> log_probabilities = log_softmax(logits).to_vector();
    for (int64_t draft = 0; draft < logits.shape(0); ++draft)
      for (const int32_t id : options.banned_tokens) log_probabilities[draft * vocabulary + id] = -INFINITY;

    std::vector<int32_t> parents, tokens;
    for (Search& search : searches) {
      if (search.beams.empty()) continue;
      // Twice as many as there are beams, so that enough are left if every beam ends here.
      search.advance(search.candidates(log_probabilities, vocabulary, 2 * options.beams), length, end_token, options);
      for (Beam& beam : search.beams) {
        parents.push_back(beam.draft);
        tokens.push_back(beam.ids.back());
        beam.draft = static_cast<int32_t>(parents.size()) - 1;
      }
    }
    if (parents.empty()) break;
    drafts.extend(parents, tokens);
  }

  std::vector<Generation> best;
  best.reserve(inputs);
  for (const Search& search : searches)
    best.push_back(search.finished.empty() ? Generation{} : search.finished[0].text);
  return best;
}

}  // namespace heed::nn::detail
