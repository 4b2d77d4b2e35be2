#pragma once

#include <string_view>

namespace heed::explain::detail {

// A file of apps/explain/assets, such as "texts/step.vi.txt". The build puts them all into the library.
std::string_view asset(std::string_view name);

}  // namespace heed::explain::detail
