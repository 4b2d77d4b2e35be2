#include <heed/autograd/detail/settling.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/recompute.h>

namespace heed::detail {

SettlingBackward::SettlingBackward(const Tensor& loss) : cursor_(loss, {}) {
  std::vector<const Node*> unvisited{TensorData::of(loss).node.get()};
  while (!unvisited.empty()) {
    const Node& user = *unvisited.back();
    unvisited.pop_back();
    if (user.op.name == kRecomputed.name) oldest_recomputed_ = std::min(oldest_recomputed_, user.id);
    for (const std::shared_ptr<Node>& input : user.inputs) {
      if (!input) continue;
      const auto [oldest, is_new] = oldest_user_.try_emplace(input->id, user.id);
      oldest->second = std::min(oldest->second, user.id);
      if (is_new) unvisited.push_back(input.get());
    }
  }
}

bool SettlingBackward::is_settled(const Tensor& variable) const {
  if (oldest_recomputed_ <= cursor_.next_id()) return false;
  const auto oldest = oldest_user_.find(id_of(variable));
  return oldest == oldest_user_.end() || oldest->second > cursor_.next_id();
}

}  // namespace heed::detail
