#pragma once

namespace heed::explain {

enum class Language { en, vi };

}  // namespace heed::explain
