// A GPT that learns to chat.
#pragma once

#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/table_data.h>

namespace heed::train {

std::unique_ptr<DataTask> make_chat_task(const Request& request);
// From a table of prompts and replies, for a model that has a chat template.
std::unique_ptr<DataTask> make_chat_task(const Request& request, Start start, const TableData& table);

Evaluation evaluate_chats(const EvalRequest& request);  // on either

}  // namespace heed::train
