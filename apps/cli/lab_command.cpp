#include <heed/apps/cli/lab_server.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/process.h>

#include <fcntl.h>

#include <thread>

namespace heed::cli {
namespace {

// $BROWSER, or else the opener of WSL, of a Linux desktop or of macOS. It may not return while the browser runs.
void open_browser(const std::string& address) {
  std::vector<std::string> openers{"explorer.exe", "xdg-open"};
#ifdef __APPLE__
  openers = {"open"};
#endif
  if (const char* chosen = std::getenv("BROWSER"); chosen && *chosen) openers.insert(openers.begin(), chosen);
  std::thread([openers, address] {
    const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (const std::string& opener : openers) {
      if (run_program({opener, address}, nowhere)) return;
    }
  }).detach();
}

class LabCommand final : public Command {
  Usage usage() override {
    return {.name = "lab",
            .summary = "Start here: change a number and see what follows, train a tiny model, take the course",
            .flags = {{"MODEL", &model_, "A model to type sentences on. Without one, train one in the page"},
                      {"OTHER", &other_, "A second model, to compare it with"},
                      {"--port", &port_, "On this machine alone. Default: any free one", between(1, 65535)},
                      {"--no-browser", &no_browser_, "Only print the address"}},
            .examples = {"lab", "lab --lang vi", "lab runs/stories", "lab google-bert/bert-base-uncased"}};
  }

  void run(const CommonFlags& common) override {
    std::vector<explain::LabModel> models;
    for (const std::optional<std::string>& name : {model_, other_}) {
      if (!name) continue;
      const UsePrecision exact(Precision::f32);  // int8 would freeze the weights
      const Pipeline opened = open_model(*name);
      models.push_back({*name, opened.model(), opened.tokenizer()});
      if (opened.config().head == nn::HeadKind::none) models.back().pooling = opened.recipe().pooling;
    }
    explain::Lab lab(std::move(models), {explain::language_in_use(), program_name(), common.seed});
    serve_lab(lab, static_cast<int>(port_.value_or(0)), [&](const LabAddresses& addresses) {
      note("The lab is at this address. Open it in a browser; Ctrl-C here closes it.");
      common.json ? print_json({{"url", addresses.lasting}}) : print_line("{}", addresses.lasting);
      if (!no_browser_) open_browser(addresses.once);
    });
  }

  std::optional<std::string> model_, other_;
  std::optional<int64_t> port_;
  bool no_browser_ = false;
};

const Registered<LabCommand> kLab;

}  // namespace
}  // namespace heed::cli
