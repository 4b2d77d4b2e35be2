// The bytes behind a File: one text, which may be compressed; the parts of a workbook; or many documents.
#pragma once

#include <heed/data/file.h>
#include <heed/data/text/archive.h>

#include <functional>
#include <vector>

namespace heed::data {

// A file within a folder or an archive, or the File itself.
struct Member {
  std::string path;                       // within those: "pos/17.txt"
  std::string name;                       // for messages and, unless it has `bytes`, for opening it
  std::optional<std::string> bytes = {};  // of an archive's
};

// The last block may be empty. `bytes_read` counts those on the disk. Returns whether to go on.
using TakeBlock = std::function<bool(std::string_view block, bool last, int64_t bytes_read)>;

class Source {
 public:
  enum class Holds { text, workbook, documents };

  explicit Source(std::string name, std::unique_ptr<Pipe> pipe = nullptr);

  const std::string& name() const { return name_; }
  Pipe* pipe();  // null unless it is one

  Holds holds();
  // Never empty, and but for a workbook's sorted by path. Hidden files are left out, and so are those such as README
  // beside others.
  std::vector<Member>& members();
  // Of the one text, if that is known without reading it; else 0.
  int64_t plain_bytes();
  void read(const Member& member, const TakeBlock& take);
  // Frees an archive's members. They are unpacked again if they are asked for.
  void forget() { members_ = {}; }

 private:
  void list_folder();
  void unpack();
  void sort_out_members();

  std::string name_;
  std::unique_ptr<Pipe> pipe_;
  Packing packing_ = Packing::none;
  Holds holds_ = Holds::text;
  std::vector<Member> members_;
};

// In lower case, and from before any compression's: "a.CSV.gz" has "csv".
std::string extension_of(std::string_view path);
bool is_binary_extension(std::string_view extension);
bool is_table_extension(std::string_view extension);

}  // namespace heed::data
