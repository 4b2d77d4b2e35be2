// Small subjects with readable numbers, each a little more than the one before.
#pragma once

#include <heed/apps/explain/language.h>
#include <heed/apps/explain/subject.h>

namespace heed::explain {

// product (a * b + c), reuse, neuron, softmax, attention, layer
std::vector<std::string> example_names();

// With fresh parameters. The language is that of its tokens.
Subject example_subject(std::string_view name, Language language = Language::en);

}  // namespace heed::explain
