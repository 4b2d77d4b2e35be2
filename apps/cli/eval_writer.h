// `eval` for a model that writes a target for a source.
#pragma once

#include <heed/apps/cli/writing_flags.h>
#include <heed/data/table.h>

namespace heed::cli {

// Whether the GPT in `folder` is to be scored on replies, and not on running text.
bool is_scored_on_replies(const std::string& folder, const std::string& file, const data::TableOptions& reading);

// Prints the scores of a T5, a BART or a GPT on a table, or of a T5 on the spans of a text.
void eval_writer(const std::string& folder, const std::string& file, const data::TableOptions& reading,
                 const WritingFlags& writing, bool json);

}  // namespace heed::cli
