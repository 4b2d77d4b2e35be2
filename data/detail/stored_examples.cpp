#include <heed/autograd/error.h>
#include <heed/data/detail/corpus_tokens.h>
#include <heed/data/detail/stored_examples.h>
#include <heed/data/detail/token_writer.h>

#include <array>
#include <cstring>

namespace heed::data::detail {

StoredExamples::StoredExamples(const Corpus& corpus, const Tokenizer& tokenizer, int64_t context,
                               const std::function<bool(std::span<const int32_t>)>& keep) {
  TokenWriter writer(tokenizer.size());
  const auto borders = std::make_shared<Spool>();
  const auto mark_border = [&] {
    const int64_t place = writer.size();
    borders->append({reinterpret_cast<const char*>(&place), sizeof place});
  };
  mark_border();
  for_each_example(corpus, tokenizer, context, [&](std::span<const int32_t> ids) {
    if (keep && !keep(ids)) return;
    writer.append(ids);
    mark_border();
    ++count_;
  });
  ids_ = std::move(writer).finish();
  borders_ = borders;
}

std::vector<int32_t> StoredExamples::at(int64_t index) const {
  if (index < 0 || index >= count_) fail("there are {} examples, so none has the index {}", count_, index);
  std::array<int64_t, 2> ends{};
  std::memcpy(ends.data(), borders_->read(index * int64_t{sizeof index}, sizeof ends).data(), sizeof ends);
  return ids_.read(ends[0], ends[1] - ends[0]);
}

}  // namespace heed::data::detail
