#include "support/check.h"

#include <sys/resource.h>

#include <csignal>

using namespace heed;
using namespace heed::test;

namespace {

std::string file_of(const std::string& header, size_t data_bytes) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + std::string(data_bytes, '\0');
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets,
                  const std::string& dtype = "F32") {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":{}}})", name, dtype, shape, offsets);
}

int64_t count_files(const ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

}  // namespace

TEST_CASE("safetensors keep every dtype, shape and bit") {
  const ScratchFolder folder;
  const NamedTensors tensors = {{"odd", cast(normal({3}), DType::bf16)},
                                {"view", transpose(normal({2, 3}))},
                                {"number", scalar(0.1, DType::f64)},
                                {"empty", zeros({0, 4})},
                                {"tiếng \"Việt\"", arange(5)}};
  save_safetensors(folder / "a", {tensors, {{"step", "20"}}});
  const Safetensors loaded = load_safetensors(folder / "a");
  CHECK(loaded.metadata == std::map<std::string, std::string>{{"format", "pt"}, {"step", "20"}});
  CHECK(loaded.tensors.size() == tensors.size());
  for (const NamedTensor& saved : tensors) {
    const Tensor found = find_tensor(loaded.tensors, saved.name);
    CHECK(distance(found, saved.tensor) == 0);
    CHECK(found.dtype() == saved.tensor.dtype());
  }
  save_safetensors(folder / "b", loaded);
  CHECK(read_file(folder / "a") == read_file(folder / "b"));
}

TEST_CASE("the bytes are as the format says: a padded header, then the wider types first") {
  const ScratchFolder folder;
  save_safetensors(folder / "a", {{{"a", ones({1}, DType::bf16)}, {"b", ones({1})}}, {{"format", "np"}}});
  const std::string header = R"({"__metadata__":{"format":"np"},"a":{"data_offsets":[4,6],"dtype":"BF16","shape":[1]},)"
                             R"("b":{"data_offsets":[0,4],"dtype":"F32","shape":[1]}}     )";
  REQUIRE(header.size() % 8 == 0);
  CHECK(read_file(folder / "a") == file_of(header, 0) + std::string("\0\0\x80\x3f\x80\x3f", 6));
}

TEST_CASE("F16 from PyTorch is widened to f32") {
  const Tensor halves = Fixture("operations")["f16"];
  CHECK(halves.dtype() == DType::f32);
  CHECK(numbers(halves) == Numbers{0, -0.0, 1, -2.5, 65504, 0x1p-14, 0x1p-24, 1023 * 0x1p-24, -INFINITY});
}

TEST_CASE("each kind of damage is named, before any tensor is allocated") {
  const ScratchFolder folder;
  const std::string good = entry("w", "[2]", "[0,8]");
  const std::vector<std::pair<std::string, std::string>> damages = {
      {"", "0 bytes"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"<!doctype html><title>404</title>", "not a safetensors file"},
      {file_of("[]", 0), "not a safetensors file"},
      {file_of("{" + good + "}", 8).substr(0, 30), "cut short"},
      {file_of("{" + good + "}", 7), "cut short"},
      {file_of("{" + good + "}", 9), "1 stray"},
      {file_of("{" + good, 8), "JSON"},
      {file_of("{\"\xff\":1}", 0), "JSON"},
      {file_of("{\"w\":" + std::string(100'000, '['), 0), "nested"},
      {file_of(R"({"w":[{}]})", 0), "nested"},
      {file_of("{" + std::string(1'000'000, ','), 0), "more than 1000000 values"},
      {std::string("\x01\xe1\xf5\x05\0\0\0\0{}", 10), "100000001 bytes, of 100000000 at most"},
      {file_of("{" + good + "," + good + "}", 8), "w twice"},
      {file_of("{" + good + "," + entry("v", "[2]", "[4,12]") + "}", 12), "overlaps"},
      {file_of("{" + good + "," + entry("v", "[1]", "[12,16]") + "}", 16), "gap"},
      {file_of("{" + entry("w", "[3]", "[0,8]") + "}", 8), "takes 12 bytes"},
      {file_of("{" + entry("w", "[-2]", "[0,8]") + "}", 8), "shape of tensor w"},
      {file_of("{" + entry("w", "[2.5]", "[0,8]") + "}", 8), "shape of tensor w"},
      {file_of("{" + entry("w", "[18446744073709551615]", "[0,8]") + "}", 8), "shape of tensor w"},
      {file_of("{" + entry("w", "[4294967296,4294967296]", "[0,0]") + "}", 0), "impossible shape"},
      {file_of("{" + entry("w", "[1000000000000]", "[0,4000000000000]") + "}", 8), "cut short"},
      {file_of("{" + entry("w", "[1,1,1,1,1,1,1,1,2]", "[0,8]") + "}", 8), "9 axes"},
      {file_of("{" + entry("w", "[2]", "[8,0]") + "}", 8), "takes 8 bytes"},
      {file_of("{" + entry("w", "[2]", "[8]") + "}", 8), "[begin, end]"},
      {file_of("{" + entry("w", "[1]", "[0,8]", "I64") + "}", 8), "w is I64"},
      {file_of(R"({"w":3})", 0), "no dtype"},
      {file_of(R"({"__metadata__":{"step":3}})", 0), "only strings"}};
  const int64_t requests = memory_use().system_requests;
  for (const auto& [bytes, words] : damages) {
    replace_file(folder / "damaged", bytes);
    check_error([&] { load_safetensors(folder / "damaged"); }, {(folder / "damaged").string(), words});
  }
  CHECK(memory_use().system_requests == requests);
  check_error([&] { load_safetensors(folder / "absent"); }, {"absent", "No such file"});
  check_error([&] { load_safetensors(folder.path()); }, {"directory"});
}

TEST_CASE("aligned tensors are mapped and not copied, and writing to one leaves the file as it is") {
  const ScratchFolder folder;
  save_safetensors(folder / "a", {{{"w", ones({1 << 16})}}});
  const std::string bytes = read_file(folder / "a");
  const int64_t before = memory_use().live_bytes;
  const Tensor mapped = load_safetensors(folder / "a").tensors.at(0).tensor;
  CHECK(memory_use().live_bytes == before);
  mapped.set({7}, 3);
  CHECK(read_file(folder / "a") == bytes);
  replace_file(folder / "a", "another");
  CHECK(sum(mapped).item() == (1 << 16) + 2);
}

TEST_CASE("a tensor at any offset is read, and one that is skipped may be of any type") {
  const ScratchFolder folder;
  std::string header = "{" + entry("ids", "[1]", "[0,8]", "I64") + "," + entry("w", "[2]", "[8,16]") + "}";
  for (int offset = 0; offset < 4; ++offset, header += ' ') {
    replace_file(folder / "a", file_of(header, 12) + std::string("\0\0\x80\x3f", 4));
    const NamedTensors tensors =
        load_safetensors(folder / "a", [](const std::string& name) { return name == "ids"; }).tensors;
    REQUIRE(tensors.size() == 1);
    CHECK(numbers(tensors[0].tensor) == Numbers{0, 1});
  }
}

TEST_CASE("saving refuses names that the format cannot hold") {
  const ScratchFolder folder;
  const Tensor x = ones({1});
  check_error([&] { save_safetensors(folder / "a", {{{"w", x}, {"w", x}}}); }, {"w is used twice"});
  check_error([&] { save_safetensors(folder / "a", {{{"\xff", x}}}); }, {"UTF-8"});
  check_error([&] { save_safetensors(folder / "a", {{{"w", Tensor()}}}); }, {"w is no tensor"});
  CHECK(count_files(folder) == 0);
}

TEST_CASE("a file is read and replaced whole") {
  const ScratchFolder folder;
  const std::string longer(200'000, 'x');
  replace_file(folder / "a", longer);
  CHECK(read_file(folder / "a") == longer);
  replace_file_in_pieces(folder / "a", [](const AppendBytes& append) { append("one"), append(""), append(" two"); });
  check_error(
      [&] { replace_file_in_pieces(folder / "a", [](const AppendBytes& append) { append("half"), fail("no more"); }); },
      {"no more"});
  CHECK(read_file(folder / "a") == "one two");
  CHECK(read_file(folder / "a", 7) == "one two");
  check_error([&] { read_file(folder / "a", 6); }, {"is larger than"});
  CHECK(count_files(folder) == 1);
  check_error([&] { read_file(folder / "absent"); }, {"absent", "no such file"});
  check_error([&] { read_file(folder.path()); }, {"is a folder"});
  check_error([&] { replace_file(folder / "absent/a", "text"); }, {"absent/a", "No such file"});
}

TEST_CASE("a write that runs out of room leaves the old file, and no litter") {
  const ScratchFolder folder;
  replace_file(folder / "a", "old");

  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit tight = {1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &tight) == 0);
  std::string message;  // checked once the limit is lifted, since the test's own output may go to a file
  try {
    save_safetensors(folder / "a", {{{"w", zeros({300})}}});
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  CHECK(message.starts_with("cannot write " + (folder / "a").string()));
  CHECK(read_file(folder / "a") == "old");
  CHECK(count_files(folder) == 1);
}
