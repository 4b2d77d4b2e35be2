#pragma once

namespace heed::explain {

enum class Language { en, vi };

// Of messages and reports, for the whole process. Their Vietnamese is assets/texts/messages.vi.json.
void use_language(Language language);
Language language_in_use();

// By LANGUAGE, LC_ALL, LC_MESSAGES and LANG. The locale need not be installed.
Language language_of_locale();

}  // namespace heed::explain
