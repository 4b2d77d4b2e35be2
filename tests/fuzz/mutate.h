// Changes to bytes nearly always break a JSON text, and then test the JSON library and nothing of heed.
#pragma once

#include <heed/autograd/random.h>

#include <string>
#include <vector>

namespace heed::fuzz {

// Replaces a value or a key, or adds a member, so that JSON stays JSON. `words` are JSON strings, with their quotes.
std::string mutate_json(std::string text, const std::vector<std::string>& words, RandomKey key);

}  // namespace heed::fuzz
