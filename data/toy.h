// Built-in corpora, generated from small grammars. Wherever heed takes a file, `toy:NAME` names one of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

inline constexpr std::string_view kToyPrefix = "toy:";

struct ToyCorpus {
  std::string_view name;  // without the prefix: "stories"
  std::string_view description;
  std::string_view prompt;  // an input to try on a model that was trained on it
};

std::vector<ToyCorpus> toy_corpora();

// The corpus as a file would hold it, the same on every call and every machine.
std::string toy_text(std::string_view name);

}  // namespace heed::data
