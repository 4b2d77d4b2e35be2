// Grammars of chats about the world of stories.h, whose roles they use. The lines are the user's and the assistant's in
// turn. A later answer is known only from what the user has said before.
#pragma once

#include <string_view>

namespace heed::data {

inline constexpr std::string_view kEnglishChats = R"(
row
  <ask_animal>
  <ask_story>
  <tell_name> / <ask_name>
  <tell_loss> / <ask_loss>
  <tell_loss> / <ask_loss>
  <tell_name> / <ask_animal> / <ask_name>
  <tell_name> / <ask_story>
  <ask_animal> / <tell_loss> / <ask_loss>
tell_name
  [Hello, I am|I am|My name is] <hero.name>. / Hello, <hero.name>!
ask_name
  [Who am I?|What is my name?] / You are <hero.name>.
tell_loss
  I lost my <colour.name> <thing.name> in the <place.name>. / I will look for your <thing.name>.
ask_loss
  What did I lose? / You lost your <colour.name> <thing.name>.
  Where did I lose <thing.them>? / In the <place.name>.
ask_animal
  What does the <animal.name> [eat|like]? / Give the <animal.name> <animal.food>.
  Where does the <animal.name> live? / The <animal.name> lives in its <animal.home>.
ask_story
  Tell me about <friend.name>. / <friend.name> was a <friend.child> who had <thing.a> <colour.name> <thing.name>.
)";

inline constexpr std::string_view kVietnameseChats = R"(
row
  <ask_animal>
  <ask_story>
  <tell_name> / <ask_name>
  <tell_loss> / <ask_loss>
  <tell_loss> / <ask_loss>
  <tell_name> / <ask_animal> / <ask_name>
  <tell_name> / <ask_story>
  <ask_animal> / <tell_loss> / <ask_loss>
tell_name
  [Chào bạn, tớ là|Tớ là|Tớ tên là] <hero.name>. / Chào <hero.name> nhé.
ask_name
  [Tớ là ai?|Tớ tên là gì?] / Bạn là <hero.name>.
tell_loss
  Tớ đánh rơi <thing.name> <colour.name> <place.name>. / Để tớ tìm <thing.name> cho bạn.
ask_loss
  Tớ đánh rơi cái gì? / Bạn đánh rơi <thing.name> <colour.name>.
  Tớ đánh rơi ở đâu? / Ở <place.name>.
ask_animal
  <Animal.name> thích [gì|ăn gì]? / <Animal.name> thích <animal.food>.
  Tối đến <animal.name> về đâu? / <Animal.name> <animal.went> về <animal.home>.
ask_story
  Kể chuyện <friend.name> đi. / <friend.name> là một <friend.child> có <thing.name> <colour.name>.
)";

}  // namespace heed::data
