#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/json.h>
#include <heed/data/tables/grid.h>
#include <heed/data/tables/input.h>
#include <heed/data/tokenizers/stored_files.h>

namespace heed::data {
namespace {

constexpr const char* kColumnsKey = "heed_columns";
constexpr std::pair<const char*, std::vector<Column> Columns::*> kColumnRoles[] = {
    {"text", &Columns::text}, {"second", &Columns::second}, {"label", &Columns::label}};

}  // namespace

// An adapter's folder has no config.json.
static std::filesystem::path file_with_columns(const std::filesystem::path& folder) {
  return folder / (std::filesystem::exists(folder / kModelConfigName) ? kModelConfigName : TokenizerFiles::kConfigName);
}

void remember_columns(const std::filesystem::path& folder, const Columns& columns) {
  if (columns.text.empty()) return;
  Json config = Json::read(file_with_columns(folder)), stored = Json::object({{"count", columns.count}});
  for (const auto& [role, member] : kColumnRoles) {
    std::vector<Json> list;
    for (const auto& [name, number] : columns.*member)
      list.push_back(Json::object({{"name", name}, {"number", number}}));
    if (!list.empty()) stored.add(role, list);
  }
  config.set(kColumnsKey, std::move(stored));
  replace_file(file_with_columns(folder), config.indented());
}

Columns remembered_columns(const std::filesystem::path& folder) {
  Columns columns;
  if (!std::filesystem::exists(file_with_columns(folder))) return columns;
  const Json config = Json::read(file_with_columns(folder));
  const JsonView stored(config[kColumnsKey], kColumnsKey);
  if (stored.absent()) return columns;
  const auto number_in = [](const JsonView& value) {
    if (value.count() == 0 || value.count() > kMaxColumns) value.damaged("is no column's number");
    return static_cast<int64_t>(value.count());
  };
  try {
    columns.count = number_in(stored["count"]);
    for (const auto& [role, member] : kColumnRoles) {
      const JsonView list = stored[role];
      if (list.absent()) continue;
      for (const Json& column : list.array())
        (columns.*member).push_back({list.item(column)["name"].string(), number_in(list.item(column)["number"])});
    }
  } catch (const Error& error) {
    fail("{}: {}; remove the key {}", file_with_columns(folder).string(), error.what(), kColumnsKey);
  }
  return columns;
}

}  // namespace heed::data
