// What the debugger shows of a pass. None of it moves the position.
#pragma once

#include <heed/apps/explain/debugger/pass.h>

namespace heed::explain::debugger {

// The input, the loss, and what the loss is taken against.
std::string show_start(const Screen& screen, const Pass& pass);
// With as much as fits in `height` lines.
std::string show_step(const Screen& screen, const Pass& pass, int64_t height);
// The parameters whose names hold `part`, with their gradients so far. Of more than `most`, the largest.
std::string show_parameters(const Screen& screen, const Pass& pass, std::string_view part, int64_t most);
// The modules in the order of the backward pass, opened down to the current step's.
std::string show_outline(const Screen& screen, const Pass& pass);
std::string show_nearby_steps(const Screen& screen, const Pass& pass, int64_t count);

// "#12 layers.0.attention.weights", or a parameter's path.
std::string value_title(const Screen& screen, const Pass& pass, int64_t place);
// The position that is highest along the last axis, at this index of the others.
int64_t winner_at(const Tensor& numbers, const std::vector<int64_t>& index);
std::string listed_steps(const std::vector<int64_t>& steps);

}  // namespace heed::explain::debugger
