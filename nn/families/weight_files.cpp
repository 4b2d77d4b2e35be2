#include <heed/autograd/io/safetensors.h>
#include <heed/nn/families/tensor_names.h>

#include <set>

namespace heed::nn {
namespace {

namespace fs = std::filesystem;

// Older checkpoints hold counters and masks beside the weights, some as whole numbers.
bool is_buffer(const std::string& name) {
  return name.ends_with("embeddings.position_ids") || name.ends_with("embeddings.token_type_ids") ||
         name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") || name.ends_with("coder.version");
}

NamedTensors read_shards(const fs::path& index) {
  const ConfigFile file(index);
  std::map<std::string, std::string> shard_of;
  naming_file(index.string(), [&] { shard_of = file.strings_in("weight_map"); });
  std::set<std::string> shards;
  for (const auto& [name, shard] : shard_of) {
    // The name is what is checked, not where it leads: in the hub's cache every file is a link out of its folder.
    if (fs::path(shard).filename() != shard || !shard.ends_with(".safetensors") ||
        shard.find('\0') != std::string::npos)
      fail("{} puts {} in \"{}\"; expected the name of a .safetensors file in the same folder", index.string(), name,
           shard);
    shards.insert(shard);
  }
  NamedTensors tensors;
  for (const std::string& shard : shards) {
    for (NamedTensor& stored : load_safetensors(index.parent_path() / shard, is_buffer).tensors) {
      if (shard_of[stored.name] != shard)
        fail("{} holds {}, but {} does not put it there; they are not of one model", shard, stored.name,
             index.string());
      tensors.push_back(std::move(stored));
    }
  }
  return tensors;
}

}  // namespace

NamedTensors read_weights(const fs::path& folder, const ConfigFile& config) {
  if (config.has("quantization_config")) {
    fail(
        "cannot load {}: its config.json has a quantization_config, which heed does not implement; use the model as it "
        "was before it was quantised",
        folder.string());
  }
  const fs::path whole = folder / "model.safetensors", index = folder / "model.safetensors.index.json";
  if (fs::exists(whole)) return load_safetensors(whole, is_buffer).tensors;
  if (fs::exists(index)) return read_shards(index);
  for (const char* pickle : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    if (!fs::exists(folder / pickle)) continue;
    fail(
        "cannot load {}: its weights are only in {}, pickled, and reading a pickle can run any code. Open the model in "
        "`transformers` and call save_pretrained(), which writes model.safetensors",
        folder.string(), pickle);
  }
  fail("cannot load {}: it has no model.safetensors", folder.string());
}

}  // namespace heed::nn
