#include <heed/autograd/detail/settling.h>
#include <heed/autograd/detail/tensor_data.h>

namespace heed::detail {

SettlingBackward::SettlingBackward(const Tensor& loss) : cursor_(loss, {}) {
  std::vector<const Node*> unvisited{TensorData::of(loss).node.get()};
  while (!unvisited.empty()) {
    const Node& user = *unvisited.back();
    unvisited.pop_back();
    for (const std::shared_ptr<Node>& input : user.inputs) {
      if (!input) continue;
      const auto [oldest, is_new] = oldest_user_.try_emplace(input->id, user.id);
      oldest->second = std::min(oldest->second, user.id);
      if (is_new) unvisited.push_back(input.get());
    }
  }
}

bool SettlingBackward::is_settled(const Tensor& variable) const {
  const auto oldest = oldest_user_.find(id_of(variable));
  return oldest == oldest_user_.end() || oldest->second > cursor_.next_id();
}

}  // namespace heed::detail
