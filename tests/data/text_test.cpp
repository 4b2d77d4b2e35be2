#include <heed/data/text.h>

#include "support.h"

#include <unistd.h>

using namespace heed::data;
using namespace std::string_view_literals;

TEST_CASE("a text reads the same however it was saved") {
  const ScratchFolder folder;
  const auto read = [&](std::string_view bytes, std::string_view encoding = kDefaultEncoding) {
    return read_text(folder.write("text.txt", bytes), encoding);
  };
  const std::string clean = "Vi\u1EC7t\nNam\n";
  CHECK(read(clean) == clean);
  CHECK(read("\xEF\xBB\xBF" + clean) == clean);
  CHECK(read("Vi\u1EC7t\r\nNam\r\n") == clean);
  CHECK(read("Vi\u1EC7t\rNam\r") == clean);
  CHECK(read("Vie\u0323\u0302t\nNam\n") == clean);
  CHECK(read("\xFF\xFEV\0i\0\xC7\x1Et\0\r\0\n\0N\0a\0m\0\n\0"sv) == clean);
  CHECK(read("\xFE\xFF\0V\0i\x1E\xC7\0t\0\n\0N\0a\0m\0\n"sv) == clean);
  CHECK(read("V\0i\0\xC7\x1Et\0\n\0N\0a\0m\0\n\0"sv, "utf-16le") == clean);
  CHECK(read("Vi\xEA\xF2t\nNam\n", "windows-1258") == clean);
  CHECK(read("\xEF\xBB\xBF" + clean, "windows-1258") == clean);
  CHECK(read("a\r\r\n\nb") == "a\n\n\nb");
}

TEST_CASE("characters and line ends survive the borders of blocks") {
  std::string saved;
  std::string clean;
  for (int line = 0; line < 30000; ++line) {
    saved += "ệ🙂\r\n";
    clean += "ệ🙂\n";
  }
  const ScratchFolder folder;
  CHECK((read_text(folder.write("long.txt", saved)) == clean));
  CHECK_FAILS(decode_text(saved + "\xFF", "long.txt"), "long.txt, line 30001:");
}

TEST_CASE("invalid bytes are reported with their line and the remedy") {
  CHECK_FAILS(decode_text("one\r\ntwo\rcaf\xE9 au lait\n", "menu.txt"),
              "menu.txt, line 3: bytes that are not valid utf-8");
  CHECK_FAILS(decode_text("caf\xE9 au lait", "menu.txt"), "--encoding");
  CHECK_FAILS(decode_text("cut\nshort \xE1\xBB", "menu.txt"), "line 2");
  CHECK_FAILS(decode_text("surrogate \xED\xA0\x80", "menu.txt"), "line 1");
  CHECK_FAILS(decode_text("\xFF\xFEx\0\n\0y"sv, "menu.txt"), "line 2: bytes that are not valid UTF-16LE");
  CHECK_FAILS(decode_text("text", "menu.txt", "klingon"), "unknown encoding 'klingon'");
  CHECK_FAILS(decode_text("text", "menu.txt", ""), "unknown encoding ''");
}

TEST_CASE("what is not a text file gets one clear message") {
  const ScratchFolder folder;
  CHECK_FAILS(read_text(folder / "missing.txt"), "missing.txt: no such file");
  CHECK_FAILS(read_text(folder.path()), "is a folder");
  CHECK_FAILS(read_text(folder.write("empty.txt", "")), "empty.txt is empty");
  CHECK_FAILS(read_text(folder.write("mark.txt", "\xEF\xBB\xBF")), "mark.txt is empty");
  CHECK_FAILS(read_text(folder.write("blank.txt", " \r\n\t\u00A0\n")), "blank.txt holds only white space");
  CHECK_FAILS(read_text(folder.write("photo.png", "\x89PNG\r\n\x1A\n\0\0\0\rIHDR"sv)), "photo.png is binary");
  CHECK_FAILS(read_text(folder.write("unmarked.txt", "h\0i\0"sv)), "--encoding utf-16le");
  std::filesystem::create_symlink("loop", folder / "loop");
  CHECK_FAILS(read_text(folder / "loop"), "cannot read");
}

TEST_CASE("a file past the limit is refused") {
  const ScratchFolder folder;
  const std::string path = folder.write("huge.txt", "");
  std::filesystem::resize_file(path, kMaxTextBytes + 1);
  CHECK_FAILS(read_text(path), "huge.txt is larger than 512 MiB");
}

TEST_CASE("a pipe is read to its end") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(write(ends[1], "a\r\nb", 4) == 4);
  close(ends[1]);
  CHECK(read_text(fmt::format("/dev/fd/{}", ends[0])) == "a\nb");
  close(ends[0]);
}

TEST_CASE("control characters are shown, not obeyed") {
  CHECK(printable("a\x1B[2J\tệ\r\n\u009B\xFF") == "a\\x1B[2J\tệ\\r\n\\x9B\\xFF");
  CHECK(on_one_line("a\tb\nc\u2028") == "a\\tb\\nc\\u2028");
}

TEST_CASE("text in memory may be empty or blank") {
  CHECK(decode_text({}, "TEXT").empty());
  CHECK(decode_text(" \r\n", "TEXT") == " \n");
}

TEST_CASE("blank lines count, and a last line needs no line end") {
  using Lines = std::vector<std::string>;
  CHECK(split_lines("").empty());
  CHECK(split_lines("\n") == Lines{""});
  CHECK(split_lines("a\n\nb\n") == Lines{"a", "", "b"});
  CHECK(split_lines("a\nb") == Lines{"a", "b"});
}

TEST_CASE("split_text holds out the last tenth of the characters") {
  const TextSplit split = split_text("ệệệệệệệệ🙂ộa");
  CHECK(split.train == "ệệệệệệệệ🙂");
  CHECK(split.valid == "ộa");
  // nanoGPT reports these sizes for the 1,115,394 characters of tiny Shakespeare.
  const std::string text(1115394, 'x');
  CHECK(split_text(text).train.size() == 1003854);
  CHECK(split_text(text).valid.size() == 111540);
  CHECK(split_text("abcd", 0).valid.empty());
  CHECK(split_text("").train.empty());
  CHECK_FAILS(split_text("abcd", 1.5), "from 0 to 1");
}
