#include <heed/apps/cli/output.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/apps/report/report.h>
#include <heed/autograd/io/files.h>

namespace heed::cli {
namespace {

class Report final : public Command {
  Usage usage() override {
    return {.name = "report",
            .section = Section::training,
            .summary = "Compare runs on one page: their scores, curves and settings",
            .flags = {{"DIR", &folders_, "The --out of each run"}, {"--out PAGE.html", &out_, "Where the page goes"}},
            .examples = {"report runs/small runs/large"}};
  }

  void run(const CommonFlags& common) override {
    const std::filesystem::path page = page_file(out_);
    replace_file(page, report::render_comparison(folders_));
    common.json ? print_json({{"page", page.string()}}) : print_line("Wrote {}", shell_path(out_));
  }

  std::vector<std::string> folders_;
  std::string out_ = "runs.html";
};

const Registered<Report> kReport;

}  // namespace
}  // namespace heed::cli
