#include <heed/autograd/error.h>
#include <heed/data/tables/cells.h>
#include <heed/data/text/decoder.h>
#include <heed/data/text/unicode.h>

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <utility>

namespace heed::data {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr size_t kLongestByteOrderMark = 5;

// A converter that stops at invalid bytes, where ICU's default would replace them silently.
icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) || encoding.empty()) {
    fail("--encoding: unknown encoding '{}'; usual ones are utf-8, utf-16le, windows-1252 and windows-1258", encoding);
  }
  return converter;
}

}  // namespace

class TextDecoder::Converter {
 public:
  explicit Converter(const std::string& encoding) : from_(open_converter(encoding)) {}

  // In UTF-16 and UTF-32, zero bytes are part of ordinary characters.
  bool is_wide() const { return ucnv_getMinCharSize(from_.getAlias()) > 1; }

  // Appends `bytes` to `text` as UTF-8, up to the first invalid one. Returns whether all were valid.
  bool convert(std::string_view bytes, bool last, std::string& text) {
    std::array<char, 16384> block;
    const char* next = bytes.empty() ? "" : bytes.data();  // ICU takes no null
    const char* const bytes_end = next + bytes.size();
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    while (status == U_BUFFER_OVERFLOW_ERROR) {
      status = U_ZERO_ERROR;
      char* end = block.data();
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &end, block.data() + block.size(), &next, bytes_end,
                     pivot_.data(), &pivot_read_, &pivot_write_, pivot_.data() + pivot_.size(), /*reset=*/false,
                     /*flush=*/last, &status);
      text.append(block.data(), end);
    }
    if (U_SUCCESS(status)) return true;
    // The last valid characters are still in the pivot.
    icu::UnicodeString(pivot_read_, static_cast<int32_t>(pivot_write_ - pivot_read_)).toUTF8String(text);
    return false;
  }

 private:
  icu::LocalUConverterPointer from_, to_ = open_converter("utf-8");
  std::array<UChar, 1024> pivot_{};
  UChar *pivot_read_ = pivot_.data(), *pivot_write_ = pivot_.data();
};

TextDecoder::TextDecoder(std::string_view source, std::string_view encoding, TextForm form)
    : source_(source), encoding_(encoding), form_(form), converter_(std::make_unique<Converter>(encoding_)) {}

TextDecoder::~TextDecoder() = default;

std::string TextDecoder::push(std::string_view bytes, bool last) {
  if (!has_bytes_) {
    if (!opening_.empty() || bytes.size() < kLongestByteOrderMark) bytes = opening_ += bytes;
    // Whoever sends one short line may be waiting for its answer.
    if (bytes.size() < kLongestByteOrderMark && !last && !bytes.ends_with('\n')) return {};
    UErrorCode status = U_ZERO_ERROR;
    const std::string start(bytes.substr(0, kLongestByteOrderMark));
    if (const char* marked =
            ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), nullptr, &status))
      converter_ = std::make_unique<Converter>(encoding_ = marked);
    has_bytes_ = true;
  }
  std::string text = decode(bytes, last);
  if (form_ == TextForm::as_written) return text;

  const size_t finished = last ? text.size() : start_of_last_letter(text);
  if (finished == 0 && !last) {
    unfinished_ += text;
    return {};
  }
  std::string rest = text.substr(finished);
  text.resize(finished);
  return to_nfc(text.insert(0, std::exchange(unfinished_, std::move(rest))));
}

std::string TextDecoder::decode(std::string_view bytes, bool last) {
  std::string text;
  text.reserve(bytes.size());
  const bool valid = converter_->convert(bytes, last, text);
  if ((converter_->is_wide() ? std::string_view(text) : bytes).find('\0') != std::string_view::npos) {
    fail(
        "{} is binary, not plain text: it holds zero bytes. Save it as UTF-8 text or, if it is UTF-16, pass --encoding "
        "utf-16le",
        source_);
  }
  unify_line_ends(text);
  if (!valid) {
    fail(
        "{}, line {}: bytes that are not valid {}. Save the text as UTF-8, or name its encoding with --encoding, such "
        "as windows-1252 or windows-1258",
        source_, line_, encoding_);
  }
  if (const size_t marks = find_too_many_marks(text); marks != std::string_view::npos) {
    const int64_t lines_after = std::ranges::count(std::string_view(text).substr(marks), '\n');
    fail_for_marks(tr("{}, line {}", source_, line_ - lines_after));
  }
  if (!text.empty() && !std::exchange(has_text_, true) && text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());
  return text;
}

void TextDecoder::unify_line_ends(std::string& text) {
  if (after_return_ || text.find('\r') != std::string::npos) {
    size_t kept = 0;
    for (const char byte : text) {
      if (byte != '\n' || !after_return_) text[kept++] = byte == '\r' ? '\n' : byte;
      after_return_ = byte == '\r';
    }
    text.resize(kept);
  }
  line_ += std::count(text.begin(), text.end(), '\n');
}

void read_text_in_pieces(const File& file, const Member& member, std::string_view encoding, TextForm form,
                         const std::function<bool(std::string_view, int64_t)>& take) {
  TextDecoder decoder(member.name, encoding, form);
  file.source().read(member, [&](std::string_view block, bool last, int64_t bytes_read) {
    return take(decoder.push(block, last), bytes_read);
  });
}

std::string read_start_of_text(const File& file, std::string_view encoding) {
  constexpr size_t kEnoughBytes = 1 << 20;
  std::string start;
  read_text_in_pieces(file, file.source().members()[0], encoding, TextForm::composed,
                      [&](std::string_view text, int64_t) { return (start += text).size() < kEnoughBytes; });
  if (start.size() < kEnoughBytes) check_has_text(file.name(), start.empty(), is_blank(start));
  return start;
}

std::string read_documents(const File& file, std::string_view encoding, TextForm form,
                           const std::function<void(const Member&, std::string_view, bool)>& take) {
  std::vector<std::string> binary;
  bool has_text = false;
  for (const Member& member : file.source().members()) {
    if (is_binary_extension(extension_of(member.path))) {
      binary.push_back(excerpt(member.path));
      continue;
    }
    bool has_begun = false;
    read_text_in_pieces(file, member, encoding, form, [&](std::string_view piece, int64_t) {
      has_begun = has_begun || !is_blank(piece);
      if (has_begun) take(member, piece, false);
      return true;
    });
    if (has_begun) take(member, "", true);
    has_text = has_text || has_begun;
  }
  if (!has_text) fail("{} holds no plain text; save its documents as .txt files in UTF-8", file.name());
  if (binary.empty()) return "";
  return fmt::format("{}: left out {} with no plain text ({})", file.name(), count_of(binary.size(), "file"),
                     short_list(binary));
}

void check_text_size(size_t bytes, std::string_view source) {
  if (bytes > kMaxTextBytes)
    fail("{} is larger than {} MiB, the most that heed reads; use a part of it", source, kMaxTextBytes >> 20);
}

void check_has_text(const std::string& path, bool is_empty, bool is_blank) {
  if (is_empty) fail("{} is empty; give a file with text in it", path);
  if (is_blank) fail("{} holds only white space; give a file with text in it", path);
}

size_t start_of_last_letter(std::string_view text) {
  for (size_t at = text.size(); at-- > 0;) {
    if (!starts_character(text[at])) continue;
    const auto code = static_cast<UChar32>(first_character(text.substr(at)).code);
    if (u_getIntPropertyValue(code, UCHAR_LEAD_CANONICAL_COMBINING_CLASS) == 0 &&
        u_getIntPropertyValue(code, UCHAR_NFC_QUICK_CHECK) == 1)  // "yes": it joins nothing before it
      return at;
  }
  return 0;
}

}  // namespace heed::data
