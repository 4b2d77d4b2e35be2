// Refuses a run that cannot fit in memory, with the size that it needs and what to lower.
#pragma once

#include <heed/apps/train/tasks/kind.h>
#include <heed/autograd/translation.h>

namespace heed::train {

// What the memory of a run follows from, beside its settings.
struct Workload {
  nn::Config model;
  double example_tokens;                // on average; a source and its target count together
  double longest = 0;                   // of the sequences that relative positions span
  double stored_parameters = 0;         // counted, where the weights exist already; `model` only tells about how many
  double stored_bytes = sizeof(float);  // of each of those, which adapters leave as they are
  int64_t ranks = 1;                    // that share each batch
};

// Of a model whose config.json is here, before its weights are downloaded.
void check_weights_fit(const std::filesystem::path& folder);
// Whether training all the weights of the model of --from would leave the machine room for little else.
bool is_short_of_memory(const Request& request);
// With adapters: the most tokens at a time for which all layers keep their activations.
int64_t most_kept_tokens(const nn::Config& model);

// Before any data is read: of the least that the flags and the model of --from could come to.
void check_least_memory(const Request& request);
// Once all is planned.
void check_memory(const Request& request, const Settings& settings, Workload work,
                  std::string_view how_much = translated("about"));

}  // namespace heed::train
