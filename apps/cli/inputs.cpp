#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/line_editor.h>
#include <heed/apps/cli/output.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace heed::cli {
namespace {

constexpr std::string_view kStandardInput = "standard input";

// It stops soon past the limit on a text's size, for decode_text to refuse.
std::string read_standard_input() {
  std::string bytes;
  std::array<char, 65536> block;
  while (std::ssize(bytes) <= data::kMaxTextBytes && !std::feof(stdin)) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stdin));
    if (std::ferror(stdin)) fail("{}: {}", kStandardInput, std::strerror(errno));
  }
  return bytes;
}

}  // namespace

void Inputs::open(const CommonFlags& common, data::TextForm form) {
  form_ = form;
  if (text_ && file_) throw UsageError("TEXT and --file were both given; give one of them");
  if (text_) {
    texts_ = {data::decode_text(*text_, "TEXT", data::kDefaultEncoding, form)};
  } else if (file_ && *file_ != "-") {
    texts_ = data::split_lines(data::read_text(*file_, common.encoding, form));
  } else if (!is_terminal(stdin)) {
    texts_ = data::split_lines(data::decode_text(read_standard_input(), kStandardInput, common.encoding, form));
    if (texts_.empty()) warn("there is no input: give TEXT, --file FILE, or lines on standard input");
  } else {
    from_terminal_ = true;
  }
}

void Inputs::for_each(const std::function<void(const std::string&)>& use) const {
  for (const std::string& text : texts_) use(text);
  if (!from_terminal_) return;

  note("Type a text and press Enter. Ctrl-D ends.");
  LineEditor editor({.prompt = "> ", .on_idle_interrupt = [] { throw Interrupted("Interrupted"); }});
  while (const std::optional<std::string> line = editor.read())
    use(data::decode_text(*line, kStandardInput, data::kDefaultEncoding, form_));
}

void Inputs::for_each_batch(const std::function<void(const std::vector<std::string>&)>& use, size_t most) const {
  std::vector<std::string> batch;
  for_each([&](const std::string& text) {
    batch.push_back(text);
    if (from_terminal_ || batch.size() == most) use(std::exchange(batch, {}));
  });
  if (!batch.empty()) use(batch);
}

}  // namespace heed::cli
