#include <heed/data/detail/cells.h>
#include <heed/data/detail/column_names.h>

#include <algorithm>
#include <utility>

namespace heed::data::detail {
namespace {

// Folded, and with the words of a name run together: "noidung" is "Nội dung".
constexpr std::pair<Meaning, std::string_view> kColumnNames[] = {
    {Meaning::text,
     " text texts sentence sentences review reviews reviewtext comment comments commenttext content body message tweet"
     " document phrase utterance feedback vanban noidung cau cauvan doanvan binhluan nhanxet phanhoi tinnhan ykien "},
    {Meaning::first, " sentence1 sentencea sent1 text1 texta question1 premise cau1 vanban1 tiende "},
    {Meaning::second, " sentence2 sentenceb sent2 text2 textb question2 hypothesis cau2 vanban2 giathuyet "},
    {Meaning::source,
     " source sourcetext src input inputs inputtext prompt question instruction query original nguon caunguon caugoc"
     " bangoc dauvao cauhoi hoi "},
    {Meaning::target,
     " target targets targettext tgt trg output outputs outputtext reply response answer completion translation"
     " summary dich caudich bandich daura traloi cautraloi dap dapan tomtat "},
    {Meaning::language,
     " en vi vn de fr es zh ja ko ru eng vie english vietnamese german french spanish chinese japanese korean russian"
     " tienganh tiengviet tiengduc tiengphap tiengtrung tiengnhat tienghan "},
    {Meaning::label, " label labels goldlabel nhan "},
    {Meaning::category,
     " class classid classname labelid labelname labeltext category sentiment polarity emotion intent topic tag type"
     " lop loai phanloai theloai danhmuc chude camxuc sacthai "},
    {Meaning::score, " score similarity similarityscore relatedness rating stars diem diemso sosao dotuongdong "},
    {Meaning::id, " id idx index uid uuid guid row no number unnamed0 stt sothutu ma maso "},
    {Meaning::aside,
     " date time timestamp createdat year name author user username email url link split ngay ngaythang thoigian"
     " dauthoigian ten hoten hovaten tacgia nguoidung "},
};

constexpr size_t kLongestName = 200;

}  // namespace

Meaning meaning_of(std::string_view name) {
  if (name.size() > kLongestName) return Meaning::unknown;
  if (name == "#") return Meaning::id;
  if (name.ends_with('.') || name.ends_with('?') || name.ends_with('!')) return Meaning::unknown;
  const std::string words = fold_name(name);
  std::string joined = words;
  std::erase(joined, ' ');
  for (const auto& [meaning, names] : kColumnNames)
    if (names.find(" " + joined + " ") != names.npos) return meaning;
  const bool is_short = std::count(words.begin(), words.end(), ' ') <= 1;
  const bool is_id = words.ends_with(" id") || words.starts_with("id ") || name.ends_with("Id") || name.ends_with("ID");
  return is_short && is_id ? Meaning::id : Meaning::unknown;
}

bool is_column_name(std::string_view cell, const std::vector<std::string>& given) {
  if (meaning_of(cell) != Meaning::unknown) return true;
  return cell.size() <= kLongestName && has_letter(cell) &&
         std::any_of(given.begin(), given.end(),
                     [&](const std::string& name) { return fold_name(name) == fold_name(cell); });
}

}  // namespace heed::data::detail
