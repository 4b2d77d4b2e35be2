#include <heed/autograd/error.h>
#include <heed/data/tokenizers/pattern_split.h>

#include <unicode/regex.h>

#include <utility>

namespace heed::data {
namespace {

class PatternThenBytes final : public ByteLevel {
 public:
  explicit PatternThenBytes(const std::string& pattern) {
    UErrorCode status = U_ZERO_ERROR;
    pattern_.reset(icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(pattern), 0, status));
    if (U_FAILURE(status)) fail("the pattern of its Split is not one that heed reads: {}", u_errorName(status));
  }

  void split(std::string_view text, const Visit& visit) const override {
    if (text.empty()) return;
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUTextPointer bytes(
        utext_openUTF8(nullptr, text.data(), static_cast<int64_t>(text.size()), &status));
    const std::unique_ptr<icu::RegexMatcher> matcher(pattern_->matcher(status));
    size_t done = 0;
    if (U_SUCCESS(status)) {
      // A pattern that backtracks without end must not hang. A unit of this limit is 10,000 steps.
      matcher->setTimeLimit(static_cast<int32_t>(10 + text.size() / 100), status);
      matcher->setStackLimit(0, status);
      matcher->reset(bytes.getAlias());
    }
    while (U_SUCCESS(status) && matcher->find(status)) {
      for (const int64_t border : {matcher->start64(status), matcher->end64(status)}) {
        if (std::cmp_greater(border, done)) visit(text.substr(done, border - done));
        done = border;
      }
    }
    if (U_FAILURE(status))
      fail("the tokenizer is damaged: the pattern of its Split fails with {}", u_errorName(status));
    if (done < text.size()) visit(text.substr(done));
  }

 private:
  std::unique_ptr<icu::RegexPattern> pattern_;
};

}  // namespace

std::unique_ptr<PreTokenizer> split_by_pattern(const std::string& pattern) {
  return std::make_unique<PatternThenBytes>(pattern);
}

}  // namespace heed::data
