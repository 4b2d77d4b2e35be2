#include <heed/apps/train/run/checkpoint.h>
#include <heed/autograd/autograd.h>
#include <heed/nn/generation/generation_config.h>
#include <heed/nn/models/sentence_recipe.h>
#include <heed/nn/nn.h>

#include "input.h"
#include "targets.h"

#include <algorithm>

namespace heed::fuzz {
namespace {

void write_a_little(const nn::Model& model, const std::filesystem::path& folder) {
  nn::GenerationOptions options = nn::apply_generation_config(nn::read_generation_config(folder), {});
  options.max_tokens = std::min<int64_t>(options.max_tokens, 3);
  options.beams = std::min<int64_t>(options.beams, 3);
  nn::generate_each(model, {{1, 2}}, options);
}

void open_and_use(const std::filesystem::path& folder) {
  const NoGrad no_grad;
  const nn::Model model = nn::load_model(folder);
  if (model.config().head == nn::HeadKind::next_token) return write_a_little(model, folder);
  model(nn::tokens_of(arange(3)));
}

}  // namespace

// A whole file; or a header and a section "data", so that the header's length is right whatever is done to it.
void fuzz_safetensors(std::string_view input) {
  std::string bytes(input);
  if (input.starts_with('{')) {
    Sections sections = split_sections(input);
    const uint64_t length = sections[""].size();
    bytes = std::string(reinterpret_cast<const char*>(&length), sizeof length) + sections[""] + sections["data"];
  }
  const std::string file = write_file(fresh_folder() / "model.safetensors", bytes);
  const Safetensors contents = load_safetensors(file, [](const std::string& name) { return name.starts_with('x'); });
  int64_t numbers = 0;
  for (const NamedTensor& stored : contents.tensors) numbers += std::ssize(stored.tensor.to_vector<double>());
  expect(2 * numbers <= std::ssize(bytes), "the tensors are no larger than the file");
  train::load_checkpoint(file);
}

// The name of a model in tests/fixtures, whose weights are used, and then the files of settings.
void fuzz_config(std::string_view input) {
  constexpr std::string_view kNames[] = {"config.json",
                                         "generation_config.json",
                                         "model.safetensors.index.json",
                                         "modules.json",
                                         "pooling/config.json",
                                         "sentence_bert_config.json",
                                         "tokenizer_config.json",
                                         "config_sentence_transformers.json"};
  Sections sections = split_sections(input);
  const std::filesystem::path& folder = folder_of(sections, kNames);
  const char* weights = sections.contains("model.safetensors.index.json") ? "shard.safetensors" : "model.safetensors";
  for (const auto& fixture : std::filesystem::directory_iterator(HEED_TESTS_DIR "/fixtures")) {
    if (fixture.path().filename() == sections[""])
      create_symlink(fixture.path() / "model.safetensors", folder / weights);
  }
  may_refuse([&] { nn::load_sentence_recipe(folder); });
  may_refuse([&] { nn::apply_generation_config(nn::read_generation_config(folder), {}); });
  open_and_use(folder);
}

// The name of a model in tests/fixtures, an adapter_config.json, and the header of weights that are all zero.
void fuzz_adapter(std::string_view input) {
  constexpr std::string_view kNames[] = {nn::kAdapterConfigName};
  Sections sections = split_sections(input);
  const std::filesystem::path& folder = folder_of(sections, kNames);
  const uint64_t length = sections["header"].size();
  write_file(folder / nn::kAdapterWeightsName, std::string(reinterpret_cast<const char*>(&length), sizeof length) +
                                                   sections["header"] + std::string(512, '\0'));
  for (const auto& fixture : std::filesystem::directory_iterator(HEED_TESTS_DIR "/fixtures"))
    if (fixture.path().filename() == sections[""]) nn::load_model(fixture.path(), {.adapter = folder});
}

}  // namespace heed::fuzz
