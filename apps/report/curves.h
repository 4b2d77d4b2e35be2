// Curves over the steps of a run, made ready to be drawn.
#pragma once

#include <heed/autograd/io/json.h>

#include <string>
#include <vector>

namespace heed::report {

struct Point {
  double step, value;
};
using Points = std::vector<Point>;

// The values of one key of metrics.jsonl.
Points logged(const std::string& metrics, std::string_view key);

// At most a few hundred of the points, the first and the last among them. Each is the mean of those around it:
// `window` is their share of all.
Points thin(const Points& points, double window = 0);
inline constexpr double kSmoothing = 0.03;  // the window for a training loss

// A loss that starts far above the rest would press the rest flat. Says whether it took any points away.
bool cut_steep_start(Points& losses);

Json curve(std::string_view style, const Points& points, int radius = 3);  // as chart.js takes it

}  // namespace heed::report
