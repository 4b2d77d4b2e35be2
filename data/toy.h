// Built-in corpora, generated from small grammars. Wherever heed takes a file, `toy:NAME` names one of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

inline constexpr std::string_view kToyPrefix = "toy:";

// What a corpus holds: prose, a table of text and label, a table of source and target, CoNLL columns, or chats.
enum class ToyKind { text, labelled, pairs, conll, chats };

struct ToyCorpus {
  std::string_view name;  // without the prefix: "stories"
  std::string_view description;
  std::string_view prompt;  // an input to try on a model that was trained on it
  ToyKind kind = ToyKind::text;
  // Whole inputs that the corpus does not hold, to show what a model has learned. Those of "sentences" have a [MASK].
  std::vector<std::string_view> examples = {};
};

// NAME is in English and NAME-vi in Vietnamese. All but the stories have a twin, NAME-test or NAME-vi-test, that shares
// no sentence with them.
std::vector<ToyCorpus> toy_corpora();
// Fails if there is none of that name.
ToyCorpus toy_corpus(std::string_view name);

// The corpus as a file would hold it, the same on every call and every machine.
std::string toy_text(std::string_view name);

}  // namespace heed::data
