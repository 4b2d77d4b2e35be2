#include <heed/apps/report/detail/page.h>
#include <heed/apps/report/report.h>
#include <heed/autograd/files.h>

namespace heed::report {

std::filesystem::path write_report(const std::filesystem::path& folder, const train::DataTask& task,
                                   const train::Outcome& outcome, const train::Findings& findings) {
  const detail::RunFacts run{.metrics = read_file(folder / "metrics.jsonl"),
                             .summary = task.summary(),
                             .parameters = task.objective().model().parameter_count(),
                             .outcome = outcome,
                             .findings = findings};
  std::filesystem::path page = folder / "report.html";
  replace_file(page, detail::render_page(run));
  return page;
}

}  // namespace heed::report
