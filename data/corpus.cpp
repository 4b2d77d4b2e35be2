#include <heed/data/corpus.h>
#include <heed/data/detail/long_job.h>
#include <heed/data/detail/spool.h>
#include <heed/data/detail/text_decoder.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/toy.h>

#include <algorithm>
#include <filesystem>

namespace heed::data {
namespace {

constexpr int64_t kCorpusBlockBytes = 1 << 18;

// Each character of the corpus in composed form, on a line of its own.
std::string list_characters(const Corpus& corpus) {
  std::vector<bool> seen(0x110000);
  std::string list;
  corpus.for_each_block([&](std::string_view block) {
    detail::for_each_character(detail::to_nfc(block), [&](const detail::Character& character) {
      if (seen[character.code]) return;
      seen[character.code] = true;
      list.append("\n").append(character.bytes);
    });
  });
  return list + '\n';
}

// Without the broken lines at its two ends, if it has whole ones between.
std::string_view whole_lines(std::string_view text) {
  const size_t first = text.find('\n'), last = text.rfind('\n');
  return last - first > text.size() / 2 ? text.substr(first, last - first) : text;
}

}  // namespace

Corpus::Corpus(std::string_view text) : end_(std::ssize(text)) {
  const auto spool = std::make_shared<detail::Spool>();
  for (size_t at = 0; at < text.size(); at += kCorpusBlockBytes) spool->append(text.substr(at, kCorpusBlockBytes));
  spool_ = spool;
}

Corpus Corpus::read(const std::string& path, std::string_view encoding, TextForm form) {
  if (path.starts_with(kToyPrefix)) return Corpus(read_text(path));
  std::error_code has_no_size;  // as a pipe
  const auto file_size = static_cast<int64_t>(std::filesystem::file_size(path, has_no_size));
  const detail::LongJob job("Reading", has_no_size ? 0 : file_size);
  const auto spool = std::make_shared<detail::Spool>();
  bool is_blank = true;
  detail::read_text_in_pieces(path, encoding, form, [&](std::string_view text, int64_t bytes_read) {
    spool->append(text);
    is_blank = is_blank && detail::is_blank(text);
    job.reach(bytes_read);
    return true;
  });
  detail::check_has_text(path, spool->size() == 0, is_blank);
  Corpus corpus;
  corpus.spool_ = spool;
  corpus.end_ = spool->size();
  return corpus;
}

int64_t Corpus::characters() const {
  int64_t count = 0;
  for_each_block([&](std::string_view block) { count += count_characters(block); });
  return count;
}

Corpus Corpus::part(int64_t begin, int64_t end) const {
  const auto next_start = [this](int64_t place) {
    const int64_t at = begin_ + std::clamp<int64_t>(place, 0, size());
    const std::string next = spool_->read(at, std::min<int64_t>(3, end_ - at));  // a character has 4 bytes at most
    return at + (std::find_if(next.begin(), next.end(), detail::starts_character) - next.begin());
  };
  Corpus narrower = *this;
  narrower.begin_ = next_start(begin);
  narrower.end_ = std::max(narrower.begin_, next_start(end));
  return narrower;
}

std::string Corpus::text() const { return spool_->read(begin_, size()); }

void Corpus::for_each_block(const std::function<void(std::string_view)>& visit) const {
  const detail::LongJob job("Scanning", size());
  for (int64_t at = 0; at < size();) {
    std::string block = part(at, at + kCorpusBlockBytes).text();
    const size_t finished = at + std::ssize(block) < size() ? detail::start_of_last_letter(block) : 0;
    if (finished > 0) block.resize(finished);
    visit(block);
    job.reach(at += std::ssize(block));
  }
}

CorpusSplit Corpus::split() const {
  // Once a text has ten times the most, how many more it has does not matter.
  const int64_t all = part(size() - 4 * 11 * kMostHeldOutCharacters, size()).characters();
  const int64_t held_out = std::min(all - static_cast<int64_t>(0.9 * static_cast<double>(all)), kMostHeldOutCharacters);
  int64_t cut = size();
  for (int64_t wanted = held_out; wanted > 0;) {
    const std::string block = part(cut - kCorpusBlockBytes, cut).text();
    for (auto byte = block.rbegin(); byte != block.rend() && wanted > 0; ++byte, --cut)
      wanted -= detail::starts_character(*byte) ? 1 : 0;
  }
  return {part(0, cut), part(cut, size())};
}

CorpusSplit Corpus::split_between_lines() const {
  CorpusSplit parts = split();
  const size_t line_end = parts.valid.part(0, parts.valid.size() / 2 + 1).text().find('\n');
  if (line_end == std::string::npos) return parts;
  const int64_t cut = parts.train.size() + static_cast<int64_t>(line_end);
  return {part(0, cut), part(cut, size())};
}

std::string Corpus::sample(int64_t most_bytes) const {
  if (size() <= most_bytes) return text();
  constexpr int64_t kSliceBytes = 8192;
  const int64_t slices = std::max<int64_t>(most_bytes / kSliceBytes, 1), stride = size() / slices;
  std::string sample;
  for (int64_t i = 0; i < slices; ++i)
    sample += whole_lines(part(i * stride, i * stride + std::min(kSliceBytes, most_bytes)).text());
  return sample + list_characters(*this);
}

}  // namespace heed::data
