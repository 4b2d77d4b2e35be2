#include <heed/apps/train/tasks/used_rows.h>
#include <heed/autograd/autograd.h>

namespace heed::train {

UsedRows::UsedRows(const nn::Model& model, const data::Tokenizer& tokenizer, std::vector<double> counts)
    : name_(model.body().tokens().path() + ".used_rows"), table_(model.body().tokens().weight().detach()) {
  for (const int32_t id : {tokenizer.mask_id().value_or(-1), model.config().start_token})
    if (id >= 0 && id < std::ssize(counts)) ++counts[id];
  std::vector<int32_t> ids, places(counts.size(), -1);
  for (int32_t id = 0; id < std::ssize(counts); ++id) {
    if (counts[id] == 0) continue;
    places[id] = static_cast<int32_t>(ids.size());
    ids.push_back(id);
  }
  ids_ = tensor(ids);
  places_ = tensor(places);
  rows_ = variable(zeros({ids_.size(), table_.shape(1)}));
}

Tensor UsedRows::lookup(const Tensor& ids) const {
  // A resumed run has restored the table by its first step, and not before.
  if (!std::exchange(is_loaded_, true)) rows_.assign(heed::lookup(table_, ids_));
  return heed::lookup(rows_, heed::lookup(places_, ids));
}

void UsedRows::store() const {
  if (is_loaded_) assign_rows(table_, ids_, rows_);
}

}  // namespace heed::train
