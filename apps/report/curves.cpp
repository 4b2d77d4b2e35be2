#include <heed/apps/report/curves.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace heed::report {

// The loop puts the step first in each line.
Points logged(const std::string& metrics, std::string_view key) {
  const std::string label = fmt::format("\"{}\": ", key);
  Points points;
  for (size_t at = metrics.find(label); at != std::string::npos; at = metrics.find(label, at + 1)) {
    const size_t step = metrics.find(' ', metrics.rfind('\n', at) + 1);
    const Point point{std::strtod(&metrics[step], nullptr), std::strtod(&metrics[at + label.size()], nullptr)};
    if (std::isfinite(point.step) && std::isfinite(point.value)) points.push_back(point);
  }
  return points;
}

Points thin(const Points& points, double window) {
  constexpr int64_t kMostPoints = 300;
  const int64_t count = std::ssize(points), kept = std::min(count, kMostPoints);
  const auto reach = static_cast<int64_t>(window * static_cast<double>(count) / 2);
  Points thinned;
  for (int64_t i = 0; i < kept; ++i) {
    const int64_t middle = i * (count - 1) / std::max<int64_t>(kept - 1, 1);
    // The window opens gradually, or it would flatten the steep fall at the start.
    const int64_t radius = std::min(reach, middle / 2), end = std::min(middle + radius + 1, count);
    double sum = 0;
    for (int64_t j = middle - radius; j < end; ++j) sum += points[j].value;
    thinned.push_back({points[middle].step, sum / static_cast<double>(end - middle + radius)});
  }
  return thinned;
}

bool cut_steep_start(Points& losses) {
  const auto early = losses.begin() + std::ssize(losses) / 20;
  const auto first = std::find_if(losses.begin(), early, [&](const Point& p) { return p.value <= 2 * early->value; });
  if (first == losses.begin()) return false;
  losses.erase(losses.begin(), first);
  return true;
}

Json curve(std::string_view style, const Points& points, int radius) {
  std::vector<std::vector<double>> pairs;
  for (const auto& [step, value] : points) pairs.push_back({step, value});
  return Json::object({{"style", style}, {"points", pairs}, {"radius", radius}});
}

}  // namespace heed::report
