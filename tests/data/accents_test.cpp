#include <heed/data/accents.h>

#include <doctest/doctest.h>

using namespace heed::data;

TEST_CASE("accents: a word's tag is its accented letters") {
  const std::vector<TaggedSentence> expected = {{{"toi", "duoc", "an", ",", "nam"}, {"ô", "đượ", "ă", "=", "="}},
                                                {{"hoa", "hoa"}, {"ò", "à"}}};
  CHECK((accent_tags("Tôi ĐƯỢC ăn, Nam\n\n \nhòa hoà\n") == expected));
  CHECK(without_accents("Mỹ: ñ 漢 🙂 Ỷ") == "my: ñ 漢 🙂 y");
}

TEST_CASE("accents: a tag gives the word back, in its own case") {
  for (const std::string word :
       {"nghiêng", "khuỷu", "giữ", "quốc", "thuở", "rượu", "đẳng", "xoắn", "kỹ", "ấy", "voọc", "goòng", "đóoo"}) {
    const TaggedSentence tagged = accent_tags(word).at(0);
    CHECK(tagged.words[0].find_first_not_of("abcdeghiklmnopqrstuvxy") == std::string::npos);
    CHECK(with_accents(tagged.words[0], tagged.tags[0]) == word);
  }
  CHECK(with_accents("Duoc", "đượ") == "Được");
  CHECK(with_accents("VIET", "ệ") == "VIỆT");
}

TEST_CASE("accents: a word stays as it is if it has accents, or if the tag does not fit") {
  CHECK(with_accents("đi", "ì") == "đi");
  CHECK(with_accents("duc", "đượ") == "duc");
  CHECK(with_accents("nam", "=") == "nam");
}
