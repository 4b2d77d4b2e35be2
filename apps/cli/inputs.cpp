#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/line_editor.h>
#include <heed/apps/cli/output.h>
#include <heed/data/conll.h>
#include <heed/data/text/decoder.h>
#include <heed/data/text/unicode.h>

#include <fmt/ranges.h>

#include <utility>

namespace heed::cli {
namespace {

using data::Grid;

bool names_a_file(const std::string& text) {
  std::error_code is_none;
  const bool has_table_name =
      data::is_table_extension(data::extension_of(text)) && text.find_first_of(" \n") == text.npos;
  return has_table_name || (text.find_first_of("./") != text.npos && std::filesystem::is_regular_file(text, is_none));
}

// It waits for no more than that line, and leaves it in the pipe. Nothing if the bytes are no plain text.
std::optional<std::string> first_line_of(const data::File& file, const std::string& encoding) try {
  constexpr size_t kLongestHeader = 1 << 16;
  data::TextDecoder decoder(file.name(), encoding, data::TextForm::as_written);
  std::string text;
  for (int64_t offset = 0; text.find('\n') == text.npos && text.size() < kLongestHeader;) {
    const std::string_view bytes = file.source().pipe()->read(offset);
    offset += std::ssize(bytes);
    text += decoder.push(bytes, bytes.empty());
    if (bytes.empty()) break;
  }
  return text.substr(0, text.find('\n'));
} catch (const Error&) {
  return std::nullopt;
}

// Nothing unless most of the file's tags are among `tags`.
std::optional<std::vector<std::string>> sentences_of_words(const data::File& file, data::TableOptions reading,
                                                           const std::vector<std::string>& tags) try {
  if (tags.empty() || file.source().pipe() != nullptr) return std::nullopt;
  reading.known_labels = tags;
  const data::Table<data::TaggedSentence> table = data::read_tagged_words(file, reading);
  const std::set<std::string> known(tags.begin(), tags.end());
  std::vector<std::string> sentences;
  int64_t surplus = 0;
  for (const data::TaggedSentence& sentence : table.rows) {
    sentences.push_back(fmt::format("{}", fmt::join(sentence.words, " ")));
    for (const std::string& tag : sentence.tags) surplus += known.contains(tag) ? 1 : -1;
  }
  if (surplus <= 0) return std::nullopt;
  note("{}", table.description);
  return sentences;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::vector<Flag> Inputs::with_table_flags(std::vector<Flag> flags, Columns::Of of) {
  flags.push_back({"--file FILE", &file_, "A table, or one input a line. With neither this nor TEXT: standard input"});
  output_.add_flags(flags);
  columns_.add_flags(flags, of);
  return flags;
}

void Inputs::check(const CommonFlags& common) {
  common_ = common;
  if (text_ && file_) throw UsageError("TEXT and --file were both given; give one of them");
  if (text_ && columns_.are_given())
    throw UsageError("a column is part of a table; give that with --file, not as TEXT");
  if (text_ && names_a_file(*text_)) {
    throw UsageError(tr("{0} looks like a file. To read it, give --file {0}; to use the name as a text, pipe it in",
                        shell_path(*text_)));
  }
  output_.check_flags();
  if (text_) {
    text_ = data::decode_text(*text_, "TEXT", data::kDefaultEncoding, data::TextForm::as_written);
  } else if (file_ && *file_ != "-") {
    source_ = data::File(*file_);
    if (source_->source().pipe() == nullptr) source_->source().holds();
  } else if (!is_terminal(stdin)) {
    source_ = data::File::standard_input();
  } else if (output_.path || columns_.are_given()) {
    throw UsageError("there is no table to read; give one with --file");
  } else {
    from_terminal_ = true;
  }
}

void Inputs::for_each_pair_batch(const data::Columns& known, const InputForm& form, const UsePairs& use) {
  form_ = form;
  if (from_terminal_) return read_terminal(use);
  if (!source_) return read_lines({text_.value_or("")}, use);

  const data::File& file = *source_;
  data::TableOptions reading = columns_.options(common_);
  reading.known = known;
  reading.form = form.text_form;
  reading.may_be_lines = form.of_table != data::Wanted::input_pairs && !columns_.are_given();
  if (file.source().pipe() != nullptr && !columns_.are_given() && !output_.path) {
    const std::optional<std::string> first = first_line_of(file, common_.encoding);
    if (first && !(form.of_table && data::is_table_header(*first, reading))) return read_pipe(file, use);
  }
  if (const auto sentences = sentences_of_words(file, reading, form.tags)) return read_lines(*sentences, use);
  if (holds_table(file, reading)) return read_table(file, reading, use);
  read_lines(data::split_lines(data::read_text(file, common_.encoding, data::TextForm::as_written)), use);
}

void Inputs::for_each_batch(const data::Columns& known, const InputForm& form,
                            const std::function<void(const std::vector<std::string>&)>& use) {
  for_each_pair_batch(known, form,
                      [&](const std::vector<TextOrPair>& inputs) { use(transformed(inputs, &TextOrPair::text)); });
}

std::optional<data::ChatRows> Inputs::chats() const {
  if (!file_ || !source_ || source_->source().pipe() != nullptr) return std::nullopt;
  const data::Input input(*source_, columns_.options(common_));
  const std::string start = source_->source().holds() == data::Source::Holds::text
                                ? data::read_start_of_text(*source_, common_.encoding)
                                : "";
  if (!data::spells_messages(start) || !input.has_chats()) return std::nullopt;
  return input.chats(data::ChatRows::Keep::all);
}

void Inputs::answer(const std::vector<NewCell>& cells, std::string_view line) {
  if (prints_lines()) print_line("{}", line);
  if (!output_.path) return;
  if (const std::optional<size_t> row = unanswered_.front()) output_.add(*row, cells);
  unanswered_.pop_front();
}

TextOrPair Inputs::input_of(std::string_view line) const {
  const std::string text = form_.text_form == data::TextForm::composed ? data::to_nfc(line) : std::string(line);
  if (form_.second) return {text, data::decode_text(*form_.second, "OTHER")};
  const size_t tab = form_.tab_parts_pair ? text.find('\t') : text.npos;
  return {text.substr(0, tab), tab == text.npos ? "" : text.substr(tab + 1)};
}

// Lines with one tab each and no header stay lines where the tab parts a pair: a blank one then keeps its answer.
bool Inputs::holds_table(const data::File& file, const data::TableOptions& reading) const {
  if (!form_.of_table) return false;
  if (file.source().holds() != data::Source::Holds::text || columns_.are_given()) return true;
  if (!data::is_table(file, reading)) return false;
  const std::string start = data::read_start_of_text(file, reading.encoding);
  const std::string_view first = std::string_view(start).substr(0, start.find('\n'));
  const bool has_pairs = form_.of_table == data::Wanted::input_pairs && std::ranges::count(first, '\t') == 1;
  return !has_pairs || data::is_table_header(first, reading);
}

void Inputs::read_table(const data::File& file, const data::TableOptions& reading, const UsePairs& use) {
  const data::Rows rows(std::make_shared<Grid>(read_grid(file, reading, output_.grid_use())),
                        form_.of_table.value_or(data::Wanted::inputs), reading);
  announce(rows.description, rows.warnings);
  output_.begin(rows.grid(), form_.answers);
  std::vector<TextOrPair> batch;
  for (int64_t row = 0; row < rows.size(); ++row) {
    batch.emplace_back(rows.text(row), rows.second(row));
    if (output_.path)
      unanswered_.push_back(batch.back().text.empty() ? std::nullopt : std::optional<size_t>(rows.in_grid()[row]));
    if (batch.size() == form_.most_at_once || row + 1 == rows.size()) use(std::exchange(batch, {}));
  }
  announce(output_.finish());
}

void Inputs::read_lines(const std::vector<std::string>& lines, const UsePairs& use) {
  Grid table;
  for (size_t i = 0; i < lines.size() && output_.path; ++i) {
    const auto [text, second] = input_of(lines[i]);
    const size_t row = table.size();
    table.add(static_cast<int64_t>(i) + 1, data::Cells{text, second});
    if (table.names.size() < 2)
      table.names = second.empty() ? std::vector<std::string>{"text"} : std::vector<std::string>{"text1", "text2"};
    unanswered_.push_back(table.size() > row ? std::optional(row) : std::nullopt);
  }
  output_.begin(table, form_.answers);
  std::vector<TextOrPair> batch;
  for (const std::string& line : lines) {
    batch.push_back(input_of(line));
    if (batch.size() == form_.most_at_once || &line == &lines.back()) use(std::exchange(batch, {}));
  }
  announce(output_.finish());
}

// The lines that are waiting make one batch.
void Inputs::read_pipe(const data::File& file, const UsePairs& use) {
  constexpr size_t kMostWaitingBytes = 1 << 20;
  data::Pipe& pipe = *file.source().pipe();
  data::TextDecoder decoder(file.name(), common_.encoding, data::TextForm::as_written);
  std::string text;
  size_t whole = 0;  // of `text`, up to its last line break
  int64_t offset = 0;
  for (bool has_ended = false; !has_ended;) {
    const std::string_view bytes = pipe.read(offset);
    offset += std::ssize(bytes);
    has_ended = bytes.empty();
    const std::string more = decoder.push(bytes, has_ended);
    if (const size_t end = more.rfind('\n'); end != more.npos) whole = text.size() + end + 1;
    text += more;
    if (std::ssize(text) > data::kMaxTextBytes)
      fail("{} has a line that is larger than {} MiB, the most that heed reads", file.name(),
           data::kMaxTextBytes >> 20);
    if (has_ended) whole = text.size();
    if (whole == 0 || !(has_ended || pipe.would_wait(offset) || whole > kMostWaitingBytes)) continue;
    read_lines(data::split_lines(std::string_view(text).substr(0, whole)), use);
    text.erase(0, std::exchange(whole, 0));
  }
  if (offset == 0) warn("there is no input: give TEXT, --file FILE, or lines on standard input");
}

void Inputs::read_terminal(const UsePairs& use) const {
  note("Type a text and press Enter. Ctrl-D ends.");
  LineEditor editor({.prompt = "> ", .on_idle_interrupt = [] { throw Interrupted("Interrupted"); }});
  while (const std::optional<std::string> line = editor.read())
    use({input_of(data::decode_text(*line, "standard input", data::kDefaultEncoding, data::TextForm::as_written))});
}

}  // namespace heed::cli
