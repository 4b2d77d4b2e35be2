#pragma once

#include <heed/data/table.h>

namespace heed::cli {

// `heed eval` for a BERT with any head.
void eval_encoder(const std::string& folder, const std::string& file, const data::TableOptions& reading, bool json);

}  // namespace heed::cli
