#include <heed/apps/train/detail/fingerprint.h>
#include <heed/apps/train/detail/numbers.h>
#include <heed/apps/train/detail/tasks/text_data.h>

namespace heed::train::detail {

TextData read_text_data(const Request& request, SplitAt split_at, ReadCorpus read) {
  const DataFiles& files = request.files;
  if (!read)
    read = [&](const std::string& file) {
      return data::Corpus::read(file, files.reading.encoding, files.reading.form);
    };
  const data::Corpus whole = read(files.train);
  if (!files.valid.empty()) {
    const data::Corpus valid = read(files.valid);
    return {TextPart(whole), TextPart(valid), {}};
  }
  const auto [train, valid] = split_at == SplitAt::line ? whole.split_between_lines() : whole.split();
  TextData text{TextPart(train), TextPart(valid), {}};
  constexpr int64_t kMost = data::Corpus::kMostHeldOutCharacters;
  if (whole.size() > 10 * kMost && whole.part(0, 4 * 11 * kMost).characters() > 10 * kMost) {
    text.lines.push_back(
        fmt::format("{} is large, so its last {} characters are held out, not a tenth; for more, give --valid",
                    files.train, with_commas(valid.characters())));
  }
  return text;
}

std::string fingerprint_of(const data::Corpus& corpus, std::string_view ending) {
  Fingerprint print;
  corpus.for_each_block([&](std::string_view block) { print.add(block); });
  return print.add(ending).text();
}

}  // namespace heed::train::detail
