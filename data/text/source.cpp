#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/data/tables/cells.h>
#include <heed/data/tables/column_names.h>
#include <heed/data/text/source.h>
#include <heed/data/toy.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace heed::data {

File::File(std::string path) : source_(std::make_shared<Source>(std::move(path))) {}

File File::standard_input() {
  const std::string name = "standard input";
  return File(std::make_shared<Source>(name, std::make_unique<Pipe>(name, dup(STDIN_FILENO))));
}

const std::string& File::name() const { return source_->name(); }

namespace {

namespace fs = std::filesystem;

struct OtherFormat {
  std::string_view mark;  // its first bytes, or a part of its archive
  std::string_view name, remedy;
};

constexpr std::string_view kSaveAsTable = "open it in a spreadsheet program, and save it as .xlsx or as CSV in UTF-8";
constexpr std::string_view kSaveAsText = "save it as plain text in UTF-8";
constexpr OtherFormat kOtherFormats[] = {
    {"PAR1\x15", "a Parquet file",
     "convert it in Python, with pandas.read_parquet(FILE).to_json('data.jsonl', orient='records', lines=True)"},
    {"ARROW1", "an Arrow file", "convert it in Python, with pandas.read_feather(FILE).to_csv('data.csv')"},
    {"\xD0\xCF\x11\xE0", "an old .xls workbook, or an Office file with a password", kSaveAsTable},
    {"%PDF-", "a PDF", "take its text out, as pdftotext does"},
    {"{\\rtf1", "an RTF document", kSaveAsText},
    {"Rar!\x1A", "a RAR archive", "unpack it first"},
};
constexpr OtherFormat kOtherArchives[] = {
    {"word/document.xml", "a Word document", kSaveAsText},
    {"ppt/presentation.xml", "a presentation", kSaveAsText},
    {"xl/workbook.bin", "a binary .xlsb workbook", kSaveAsTable},
    {"META-INF/manifest.xml", "an OpenDocument file", "save it as .xlsx, as CSV or as plain text"},
    {"META-INF/container.xml", "an EPUB book", kSaveAsText},
};

[[noreturn]] void refuse_format(const std::string& name, const OtherFormat& format) {
  fail("{} is {}, which heed does not read; {}", name, format.name, translated(format.remedy));
}

bool is_hidden(const fs::path& path) {
  return std::any_of(path.begin(), path.end(), [](const fs::path& part) {
    const std::string name = part.string();
    return name.starts_with('.') || is_one_of(name, "__MACOSX Thumbs.db desktop.ini");
  });
}

bool is_about_the_others(const Member& member) {
  return is_one_of(fold_name(fs::path(member.path).stem().string()), "readme license licence copying about citation");
}

}  // namespace

Source::Source(std::string name, std::unique_ptr<Pipe> pipe) : name_(std::move(name)), pipe_(std::move(pipe)) {}

Pipe* Source::pipe() {
  std::error_code is_missing;
  if (!pipe_ && fs::is_other(name_, is_missing))
    pipe_ = std::make_unique<Pipe>(name_, open(name_.c_str(), O_RDONLY | O_CLOEXEC));
  return pipe_.get();
}

Source::Holds Source::holds() {
  members();
  return holds_;
}

std::vector<Member>& Source::members() {
  if (!members_.empty()) return members_;
  try {
    std::error_code is_missing;
    if (name_.starts_with(kToyPrefix)) {
      members_.push_back({name_, name_, toy_text(name_.substr(kToyPrefix.size()))});
    } else if (pipe() == nullptr && fs::is_directory(name_, is_missing)) {
      list_folder();
    } else {
      unpack();
    }
  } catch (...) {
    forget();
    throw;
  }
  return members_;
}

void Source::list_folder() {
  std::error_code error;
  for (fs::recursive_directory_iterator next(name_, error), end; !error && next != end; next.increment(error)) {
    std::error_code is_broken_link;
    if (is_hidden(next->path().filename())) {
      next.disable_recursion_pending();
    } else if (next->is_regular_file(is_broken_link)) {
      members_.push_back({next->path().lexically_relative(name_).string(), next->path().string()});
    }
  }
  if (error) fail("cannot read all of the folder {}: {}", name_, error.message());
  if (members_.empty()) fail("{} is a folder with no files in it; give a file, or a folder of texts", name_);
  sort_out_members();
  if (holds_ == Holds::documents) return;
  Source only(members_[0].name);
  members_ = std::move(only.members());
  holds_ = only.holds_;
  packing_ = only.packing_;
}

void Source::unpack() {
  if (pipe() == nullptr) read_blocks(name_, [](auto...) { return false; });  // it says why it cannot
  Unpacker unpacker(name_, pipe(), /*only_decompresses=*/false);
  std::optional<std::string> path = unpacker.next_entry();
  packing_ = unpacker.packing();
  if (packing_ != Packing::archive) return members_.push_back({name_, name_});

  for (; path; path = unpacker.next_entry()) {
    std::string bytes = unpacker.rest_of_entry();
    std::ranges::replace(*path, '\\', '/');
    const std::string inner = fs::path(*path).lexically_normal().relative_path().string();
    for (const OtherFormat& format : kOtherArchives)
      if (inner == format.mark) refuse_format(name_, format);
    if (inner == "xl/workbook.xml") holds_ = Holds::workbook;
    if (!is_hidden(inner)) members_.push_back({inner, fmt::format("{} in {}", inner, name_), std::move(bytes)});
  }
  if (members_.empty()) fail("{} is an archive with no files in it", name_);
  if (holds_ != Holds::workbook) sort_out_members();
}

void Source::sort_out_members() {
  if (!std::ranges::all_of(members_, is_about_the_others)) std::erase_if(members_, is_about_the_others);
  std::ranges::sort(members_, {}, &Member::path);
  holds_ = members_.size() == 1 ? Holds::text : Holds::documents;
  if (holds_ == Holds::text) return;
  // Among texts, a table would be learned as prose; among tables, a test set would be trained on.
  std::vector<std::string> tables, sides;
  bool are_shards = true;
  for (const Member& member : members_) {
    const std::string extension = extension_of(member.path);
    if (meaning_of(extension) == Meaning::language || is_one_of(extension, "src tgt source target"))
      sides.push_back(excerpt(member.path));
    are_shards = are_shards && is_one_of(extension, "jsonl ndjson") && !names_a_split(member.path);
    if (is_table_extension(extension) || is_one_of(extension, "conll conllu iob iob2 bio bmes parquet xls"))
      tables.push_back(excerpt(member.path));
  }
  if (sides.size() > 1) {
    fail("{} holds a file for each language ({}). Give one of them, or join two into a table: paste A B > pairs.tsv",
         name_, short_list(sides));
  }
  if (tables.empty() || are_shards) return;
  fail("{} holds {} files, and not all are plain texts: {}. {} one of them, or a folder that has only texts", name_,
       members_.size(), short_list(tables), members_[0].bytes ? "Unpack it, and give" : "Give");
}

int64_t Source::plain_bytes() {
  const Member& only = members()[0];
  if (only.bytes) return std::ssize(*only.bytes);
  std::error_code has_no_size;
  const auto bytes = static_cast<int64_t>(fs::file_size(only.name, has_no_size));
  return has_no_size || pipe() != nullptr || packing_ != Packing::none ? 0 : bytes;
}

void Source::read(const Member& member, const TakeBlock& take) {
  if (holds() == Holds::documents && !member.bytes) {
    Source document(member.name);
    if (document.holds() != Holds::text) fail("{} is an archive within a folder of texts; unpack it", member.name);
    return document.read(document.members()[0], take);
  }
  bool is_first = true;
  const auto pass = [&](std::string_view block, bool last, int64_t bytes_read) {
    for (const OtherFormat& format : kOtherFormats)
      if (is_first && block.starts_with(format.mark)) refuse_format(member.name, format);
    is_first = false;
    return take(block, last, bytes_read) && !last;
  };
  int64_t offset = 0;
  const auto pass_plain = [&](std::string_view block, bool last) { return pass(block, last, offset += block.size()); };

  if (member.bytes) {
    constexpr size_t kBlockBytes = 1 << 16;
    for (const std::string_view all = *member.bytes;
         pass_plain(all.substr(offset, kBlockBytes), offset + kBlockBytes >= all.size());)
      continue;
  } else if (packing_ == Packing::compressed) {
    Unpacker unpacker(member.name, pipe(), /*only_decompresses=*/true);
    const bool has_bytes = unpacker.next_entry().has_value();
    for (bool more = true; more;) {
      const std::string_view block = has_bytes ? unpacker.next_block() : "";
      more = pass(block, block.empty(), unpacker.packed_bytes_read());
    }
  } else if (pipe() != nullptr) {
    for (bool more = true; more;) {
      const std::string_view block = pipe_->read(offset);
      more = pass_plain(block, block.empty());
    }
  } else {
    read_blocks(member.name, pass_plain);
  }
}

std::string extension_of(std::string_view path) {
  const fs::path file(path);
  const std::string extension = fold_name(file.extension().string());
  return is_one_of(extension, "gz bz2 xz zst lz4") ? fold_name(file.stem().extension().string()) : extension;
}

bool is_binary_extension(std::string_view extension) {
  return is_one_of(extension, "png jpg jpeg gif webp ico mp3 wav mp4 pdf doc docx pptx bin pkl npy pt");
}

bool is_table_extension(std::string_view extension) { return is_one_of(extension, "csv tsv json jsonl ndjson xlsx"); }

}  // namespace heed::data
