// A file is: the header's length in 8 bytes, the header in JSON, then the tensors end to end, with no gaps.
#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/io/safetensors.h>
#include <heed/autograd/kernels/allocator.h>
#include <heed/autograd/kernels/threads.h>
#include <heed/autograd/print.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <set>

namespace heed {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian, and bytes are copied as is");

constexpr int64_t kLengthBytes = 8;
constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
constexpr int64_t kMostHeaderValues = 1'000'000;  // a matrix takes 8
constexpr const char* kMetadataKey = "__metadata__";

struct StoredType {
  std::string_view name;
  int64_t size;
  DType dtype;  // that it is read as
};
constexpr StoredType kStoredTypes[] = {{"F64", 8, DType::f64},
                                       {"F32", 4, DType::f32},
                                       {"BF16", 2, DType::bf16},
                                       {"I32", 4, DType::i32},
                                       {"F16", 2, DType::f32}};

struct Entry {
  std::string name;
  StoredType type;
  Shape shape;
  int64_t begin, end;  // in bytes, from the end of the header
  bool skipped = false;
};

// 1 bit of sign, 5 of exponent, 10 of fraction.
float widen_f16(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffU;
  // Moved into a float's fields, the exponent is too small by the difference of the two biases, 127 - 15.
  float value = std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  if (magnitude < 0x0400) value = static_cast<float>(magnitude) * 0x1p-24F;  // subnormal
  if (magnitude >= 0x7c00) value = magnitude == 0x7c00 ? INFINITY : NAN;
  return bits >> 15 ? -value : value;
}

Json parse_header(const std::string& text) {
  Json header = Json::parse(text, "its header", kMostHeaderValues);
  std::set<std::string_view> names;
  for (const Json& member : header.items) {
    if (!names.insert(member.key).second) fail("its header names {} twice", member.key);
    if (std::ranges::any_of(member.items, [](const Json& item) { return item.kind == Json::Kind::object; }))
      fail("its header is nested deeper than the format allows");
  }
  return header;
}

std::vector<int64_t> sizes_in(const Json& fields, const char* key, const std::string& name) {
  const Json& list = fields[key];
  std::vector<int64_t> sizes(list.items.size(), -1);
  for (size_t i = 0; i < sizes.size(); ++i) {
    const std::string& digits = list.items[i].scalar;
    if (list.items[i].is_whole()) std::from_chars(digits.data(), digits.data() + digits.size(), sizes[i]);
  }
  if (list.kind != Json::Kind::list || std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
    fail("the {} of tensor {} should be a list of whole numbers, 0 or more", key, name);
  return sizes;
}

StoredType type_in(const Json& fields, const std::string& name) {
  if (fields["dtype"].kind != Json::Kind::string) fail("tensor {} has no dtype", name);
  const std::string& stored = fields["dtype"].scalar;
  for (const StoredType& type : kStoredTypes) {
    if (type.name == stored) return type;
  }
  fail("tensor {} is {}, but heed reads only F64, F32, F16, BF16 and I32: convert it to one of them", name, stored);
}

Entry parse_entry(const std::string& name, const Json& fields, bool skipped) {
  const StoredType type = skipped ? StoredType{} : type_in(fields, name);
  const Shape shape = sizes_in(fields, "shape", name);
  const std::vector<int64_t> offsets = sizes_in(fields, "data_offsets", name);
  if (offsets.size() != 2 || (skipped && offsets[1] < offsets[0]))
    fail("the data_offsets of tensor {} should be [begin, end]", name);
  if (skipped) return {name, type, shape, offsets[0], offsets[1], skipped};
  if (std::ssize(shape) > detail::kMaxRank) {
    fail("tensor {} has {} axes, but heed allows {}", name, shape.size(), detail::kMaxRank);
  }

  int64_t bytes = type.size;
  for (const int64_t size : shape) {
    if (size > std::numeric_limits<int64_t>::max() / bytes) {
      fail("tensor {} has the impossible shape {}", name, to_string(shape));
    }
    bytes *= std::max<int64_t>(size, 1);
  }
  if (std::count(shape.begin(), shape.end(), 0) > 0) bytes = 0;
  if (offsets[1] - offsets[0] != bytes) {
    fail("tensor {} is {} {}, which takes {} bytes, but it is given {}", name, type.name, to_string(shape), bytes,
         offsets[1] - offsets[0]);
  }
  return {name, type, shape, offsets[0], offsets[1]};
}

std::map<std::string, std::string> parse_metadata(const Json& fields) {
  const auto is_string = [](const Json& value) { return value.kind == Json::Kind::string; };
  if (!fields.is_null() && (fields.kind != Json::Kind::object || !std::ranges::all_of(fields.items, is_string)))
    fail("its {} should hold only strings", kMetadataKey);
  std::map<std::string, std::string> metadata;
  for (const Json& value : fields.items) metadata[value.key] = value.scalar;
  return metadata;
}

// Once this holds, the tensors together are no larger than the file.
void check_tiling(const std::vector<Entry>& sorted, int64_t data_size) {
  int64_t end = 0;
  for (const Entry& entry : sorted) {
    if (entry.begin != end) {
      fail("tensor {} starts at byte {}, which {} the data before it, which ends at {}", entry.name, entry.begin,
           entry.begin < end ? "overlaps" : "leaves a gap after", end);
    }
    end = entry.end;
  }
  if (end > data_size) fail("it is cut short: its tensors take {} bytes, but only {} are there", end, data_size);
  if (end < data_size) fail("{} stray bytes follow its last tensor", data_size - end);
}

class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) {
    std::error_code error;
    size_ = static_cast<int64_t>(std::filesystem::file_size(path, error));
    if (error) fail("{}", error.message());
    if (size_ <= kLengthBytes) fail("it has {} bytes, too few for a safetensors file", size_);
    stream_.reset(std::fopen(path.c_str(), "rb"));
    void* start =
        stream_ ? mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(stream_.get()), 0) : MAP_FAILED;
    if (start == MAP_FAILED) fail("{}", std::generic_category().message(errno));
    mapping_.reset(start, [size = size_](void* mapped) { munmap(mapped, size); });
  }

  int64_t size() const { return size_; }

  // Not through the mapping, whose pages would then count as this process's memory beside their copies.
  void read(int64_t offset, void* to, int64_t count) const {
    for (int64_t done = 0; done < count;) {
      const ssize_t more = pread(fileno(stream_.get()), static_cast<char*>(to) + done, count - done, offset + done);
      if (more <= 0) fail("it could not be read to its end");
      done += more;
    }
  }

  Tensor tensor(const Entry& entry, int64_t offset) const {
    const bool is_f16 = entry.type.name == "F16";
    // Older writers did not pad the header, so their numbers lie at addresses that a float may not have.
    if (!is_f16 && offset % entry.type.size == 0) {
      // The mapping stays while any of its tensors does, but each takes its pages with it.
      std::byte* const first = static_cast<std::byte*>(mapping_.get()) + offset;
      const std::shared_ptr<std::byte> part(first, [mapping = mapping_, size = entry.end - entry.begin](
                                                       std::byte* bytes) { kernels::discard_pages(bytes, size); });
      auto storage = std::make_shared<detail::Storage>(first, part);
      return detail::TensorData{std::move(storage), entry.type.dtype, entry.shape,
                                detail::row_major_strides(entry.shape)}
          .into_tensor();
    }
    Tensor copy = detail::uninitialized(entry.shape, entry.type.dtype);
    std::byte* const bytes = detail::bytes_of(copy);
    // Most of the time goes into the system's clearing of fresh pages, which threads can share too.
    constexpr int64_t kPiece = 1 << 18;
    kernels::parallel_ranges(copy.size(), kPiece, [&](int64_t begin, int64_t end) {
      std::vector<uint16_t> halves(is_f16 ? end - begin : 0);
      void* const to = bytes + begin * size_of(entry.type.dtype);
      read(offset + begin * entry.type.size, is_f16 ? halves.data() : to, (end - begin) * entry.type.size);
      std::transform(halves.begin(), halves.end(), static_cast<float*>(to), widen_f16);
    });
    return copy;
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fclose};
  std::shared_ptr<void> mapping_;
  int64_t size_ = 0;
};

Safetensors read_contents(const MappedFile& file, const std::function<bool(const std::string&)>& skip) {
  uint64_t header_size = 0;
  char first = 0;
  file.read(0, &header_size, kLengthBytes);
  file.read(kLengthBytes, &first, 1);
  if (std::memcmp(&header_size, "version ", kLengthBytes) == 0)
    fail("it is only a Git LFS pointer to the real file; run `git lfs pull` in its repository");
  if (first != '{') fail("it is not a safetensors file");
  if (header_size > kLongestHeader)
    fail("it is not a safetensors file: its header would take {} bytes, of {} at most", header_size, kLongestHeader);
  const int64_t data_size = file.size() - kLengthBytes - static_cast<int64_t>(header_size);
  if (data_size < 0) fail("it is cut short: its header takes {} bytes, but the file has {}", header_size, file.size());
  std::string text(header_size, '\0');
  file.read(kLengthBytes, text.data(), std::ssize(text));

  Safetensors contents;
  std::vector<Entry> entries;
  const Json header = parse_header(text);
  for (const Json& fields : header.items) {
    const std::string& name = fields.key;
    if (name == kMetadataKey) {
      contents.metadata = parse_metadata(fields);
    } else {
      entries.push_back(parse_entry(name, fields, skip && skip(name)));
    }
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.begin, a.end, a.name) < std::tie(b.begin, b.end, b.name);
  });
  check_tiling(entries, data_size);
  for (const Entry& entry : entries) {
    if (!entry.skipped)
      contents.tensors.push_back({entry.name, file.tensor(entry, file.size() - data_size + entry.begin)});
  }
  return contents;
}

std::string_view stored_name(DType dtype) {
  const auto matches = [&](const StoredType& type) { return type.dtype == dtype; };
  return std::find_if(std::begin(kStoredTypes), std::end(kStoredTypes), matches)->name;
}

}  // namespace

Safetensors load_safetensors(const std::filesystem::path& file, const std::function<bool(const std::string&)>& skip) {
  try {
    return read_contents(MappedFile(file), skip);
  } catch (const Error& error) {
    fail("cannot load {}: {}", file.string(), error.what());
  }
}

void for_each_piece(const Tensor& tensor, DType dtype, const std::function<void(std::string_view)>& take) {
  constexpr int64_t kPieceSize = 1 << 20;
  if (tensor.size() == 0) return;
  const Tensor stored = tensor.rank() == 0 ? detail::view_of(tensor, {1}, {1}) : detail::stored_form(tensor);
  const Shape& strides = detail::TensorData::of(stored).strides;
  const int64_t count = stored.shape(0), at_once = std::max<int64_t>(1, kPieceSize / (stored.size() / count));
  Shape shape = stored.shape();
  for (int64_t first = 0; first < count; first += at_once) {
    shape[0] = std::min(at_once, count - first);
    const Tensor piece = detail::contiguous(detail::view_of(stored, shape, strides, first * strides[0]), dtype);
    take({reinterpret_cast<const char*>(detail::bytes_of(piece)), static_cast<size_t>(piece.size() * size_of(dtype))});
  }
}

void save_safetensors(const std::filesystem::path& file, const Safetensors& contents) {
  std::vector<PlannedTensor> tensors;
  for (const NamedTensor& named : contents.tensors) {
    if (!named.tensor) fail("cannot save {}: {} is no tensor", file.string(), named.name);
    tensors.push_back({named.name, named.tensor.shape(), named.tensor.dtype(), [&named] { return named.tensor; }});
  }
  save_planned_tensors(file, tensors, contents.metadata);
}

void save_planned_tensors(const std::filesystem::path& file, const std::vector<PlannedTensor>& tensors,
                          std::map<std::string, std::string> metadata) {
  // With wider types first and the header padded, every tensor is aligned for readers that map the file.
  std::multimap<int64_t, const PlannedTensor*, std::greater<>> by_width;
  for (const PlannedTensor& planned : tensors) by_width.emplace(size_of(planned.dtype), &planned);

  metadata.emplace("format", "pt");  // `transformers` 4 refuses a file without it
  std::map<std::string, Json> header{{kMetadataKey, metadata}};
  int64_t end = 0;
  for (const auto& [width, tensor] : by_width) {
    if (header.contains(tensor->name)) fail("cannot save {}: the name {} is used twice", file.string(), tensor->name);
    const int64_t bytes = detail::checked_size(tensor->shape) * width;
    header[tensor->name] = Json::object({{"data_offsets", Json::array({end, end + bytes})},
                                         {"dtype", stored_name(tensor->dtype)},
                                         {"shape", tensor->shape}});
    end += bytes;
  }
  const auto is_text = [](const auto& note) { return is_utf8(note.first) && is_utf8(note.second); };
  if (!std::ranges::all_of(tensors, is_utf8, &PlannedTensor::name) || !std::ranges::all_of(metadata, is_text))
    fail("cannot save {}: tensor names and metadata must be UTF-8", file.string());

  std::string text = Json(header).compact();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t header_size = text.size();
  if (header_size > kLongestHeader)
    fail("cannot save {}: its header would pass {} bytes", file.string(), kLongestHeader);
  Json::check_limits(text, fmt::format("cannot save {}: its header", file.string()), kMostHeaderValues);
  replace_file_in_pieces(file, [&](const AppendBytes& append) {
    append({reinterpret_cast<const char*>(&header_size), sizeof header_size});
    append(text);
    for (const auto& [width, tensor] : by_width) for_each_piece(tensor->values(), tensor->dtype, append);
  });
}

}  // namespace heed
