#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/export/gguf.h>

namespace heed::cli {
namespace {

class Export final : public Command {
  Usage usage() override {
    return {.name = "export",
            .section = Section::using_a_model,
            .summary = "Write a Llama or a Qwen as GGUF, for llama.cpp and Ollama",
            .flags = {{"MODEL", &folder_, kModelHelp},
                      {"--out FILE", &out_, "The file to write, such as mine.gguf"},
                      {"--type", &type_, "Of its matrices: q8_0 has 8.5 bits a number", one_of({"q8_0", "f16", "f32"})},
                      {"--overwrite", &overwrite_, "Replace the file if it exists"}},
            .examples = {"export runs/mine --out mine.gguf", "export runs/mine --out mine-exact.gguf --type f32"}};
  }

  void run(const CommonFlags& common) override {
    namespace fs = std::filesystem;
    if (fs::path(out_).extension() != ".gguf") throw UsageError("--out: expected a name that ends in .gguf");
    if (fs::exists(out_) && !overwrite_) fail("{} exists; add --overwrite, or choose another name", shell_quote(out_));
    gguf::check_family(nn::load_config(model_files(folder_, /*with_weights=*/false).folder));
    const ModelFiles files = model_files(folder_);
    const gguf::Type type = type_ == "f32" ? gguf::Type::f32 : type_ == "f16" ? gguf::Type::f16 : gguf::Type::q8_0;
    gguf::save(files.load(), files.tokenizer(), out_, type);

    const auto bytes = static_cast<int64_t>(fs::file_size(out_));
    if (common.json) return print_json({{"file", out_}, {"type", type_}, {"bytes", bytes}});
    print_line("Wrote {}: {:.1f} MB, in {}", shell_quote(out_), static_cast<double>(bytes) / 1e6, type_);
    note("Try next: llama-cli -m {}", shell_path(out_));
  }

  std::string folder_, out_, type_ = "q8_0";
  bool overwrite_ = false;
};

const Registered<Export> kExport;

}  // namespace
}  // namespace heed::cli
