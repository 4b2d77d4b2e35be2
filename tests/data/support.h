#pragma once

#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>

#include "support/fails.h"
#include "support/scratch_folder.h"

#include <doctest/doctest.h>

#include <string>

using heed::test::ScratchFolder;

inline std::string fixture(const std::string& name) { return HEED_TESTS_DIR "/data/fixtures/" + name; }

// Large enough for every merge that sample.txt has.
inline heed::data::Tokenizer sample_tokenizer(heed::data::TokenizerMethod method, heed::data::TokenizerFamily family) {
  const int64_t sentinels = family == heed::data::TokenizerFamily::t5 ? 20 : 0;
  return heed::data::Tokenizer::train(heed::data::read_text(fixture("sample.txt")),
                                      {.method = method, .family = family, .sentinels = sentinels});
}

// For each token: id, segment, begin, end, word.
template <typename Json>
Json describe(const heed::data::Encoding& input) {
  Json rows = Json::array();
  for (size_t i = 0; i < input.ids.size(); ++i) {
    rows.push_back(
        {input.ids[i], input.segments.at(i), input.offsets.at(i).begin, input.offsets.at(i).end, input.words.at(i)});
  }
  return rows;
}
