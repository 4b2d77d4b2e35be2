#pragma once

#include <heed/apps/explain/trace.h>

namespace heed::explain::detail {

// The module that a model's subject takes its cross-entropy in.
inline constexpr std::string_view kLossModule = "loss";

// Works out what each value's axes count, by following the tokens through the operations. Sizes alone would not tell:
// a model may have as many heads as its sentence has tokens.
void name_dimensions(std::vector<Value>& values, const Subject& subject);

}  // namespace heed::explain::detail
