#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/apps/train/tasks/text_data.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/corpus_tokens.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

namespace heed::train {
namespace {

using data::RowsAre;

// Of plain text, the examples are its documents if it has any, and else its lines.
DataRead survey_text(const data::Corpus& text, const std::string& file, RowsAre form) {
  int64_t lines = 0, documents = 0;
  bool in_line = false, in_document = false;
  text.for_each_block([&](std::string_view block) {
    while (!block.empty()) {
      const bool is_whole = block.find('\n') != block.npos;
      const std::string_view line = data::take_line(block);
      const bool ends_document = data::split_documents(line).size() > 1;
      const bool has_text = !ends_document && !data::is_blank(line);
      lines += has_text && !in_line;
      documents += has_text && !in_document;
      in_line = !is_whole && (in_line || has_text);
      in_document = !ends_document && (in_document || has_text);
    }
  });
  const bool counts_documents = form == RowsAre::documents && documents > 1;
  const std::string start = text.part(0, 1 << 16).text();
  std::string_view first = data::split_documents(data::trim_start(start))[0];
  return {.examples = counts_documents ? documents : lines,
          .first_input = std::string(counts_documents ? first : data::take_line(first)),
          .lines = {tr("{}: {} characters, in {}{}", file, data::with_commas(text.characters()),
                       data::count_of(lines, "line"), documents > 1 ? tr(" of {} documents", documents) : "")}};
}

data::Corpus read_whole(const Request& request, const data::Input& input, RowsAre form, DataRead& read) {
  if (input.is_table()) {
    const data::Rows rows = input.rows(data::Wanted::texts);
    announce(request, rows.description, rows.warnings, read);
    return corpus_of(rows, form);
  }
  std::vector<std::string> warnings;
  data::Corpus text = input.plain_text(warnings);
  announce(request, "", warnings, read);
  return text;
}

}  // namespace

TextData read_text_data(const Request& request, RowsAre form) {
  const DataFiles& files = request.files;
  DataRead read;
  data::Corpus whole;
  if (!request.train.is_table()) {
    whole = read_whole(request, request.train, form, read);
    read = survey_text(whole, files.train, form);
  } else if (files.valid.empty() || request.valid({}).is_table()) {
    const TableData table = read_table_data(request, data::Wanted::texts);
    return {TextPart(table.train.corpus(form)), TextPart(table.valid.corpus(form)), table.read};
  } else {
    whole = read_whole(request, request.train, form, read);
    const data::Rows rows = request.train.rows(data::Wanted::texts);
    read = {.examples = rows.size(), .first_input = rows.text(0), .columns = rows.columns, .lines = read.lines};
  }
  if (!files.valid.empty()) {
    const data::Corpus valid = read_whole(request, request.valid(read), form, read);
    return {TextPart(whole), TextPart(valid), read};
  }
  const auto [train, valid] = form == RowsAre::lines ? whole.split_between_lines() : whole.split();
  if (valid.size() > data::Corpus::kMostHeldOutCharacters / 2 && 11 * valid.size() < whole.size()) {
    read.lines.push_back(fmt::format("{} is large, so {} characters are held out, not a tenth; for more, give --valid",
                                     files.train, data::with_commas(valid.characters())));
  }
  return {TextPart(train), TextPart(valid), read};
}

Record TextData::identity() const {
  const auto fingerprint_of = [](const TextPart& part) {
    Fingerprint print;
    part.corpus.for_each_block([&](std::string_view block) { print.add(block); });
    return print.text();
  };
  return {{"training text", fingerprint_of(train)}, {"validation text", fingerprint_of(valid)}};
}

}  // namespace heed::train
