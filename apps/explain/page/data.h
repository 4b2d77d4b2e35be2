// The two halves of the page, for the lab, which sends many passes into one frame.
#pragma once

#include <heed/apps/explain/html_page.h>
#include <heed/apps/explain/trace.h>

namespace heed::explain {

// Takes whatever steps the trace has left. assets/page/model.js says what each field is. Of an axis that counts no
// tokens, it holds at most about `widest` positions.
Json pass_data(Trace& trace, const std::string& title, int64_t widest = INT32_MAX);
HtmlPage page_frame(const std::string& title, Language language);  // its data has only the texts

}  // namespace heed::explain
