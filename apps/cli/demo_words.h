// What `demo` says, in each language.
#pragma once

#include <array>
#include <string_view>

namespace heed::cli {

struct DemoWords {
  std::string_view suffix;  // of the toy corpora's names
  std::string_view opening;
  // Of the GPT, the BERT, the classifier and the T5. A verdict gets the score, its count, the baseline, the two ends of
  // the interval, and the size of the vocabulary.
  std::array<std::string_view, 4> headings, verdicts;
  std::string_view cost, closing, own_file;
  char decimal_mark;
};

inline constexpr DemoWords kEnglishDemo{
    .suffix = "",
    .opening =
        "Four small Transformers now learn from scratch, on this computer.\n"
        "Each is then tried on text that it has never seen.",
    .headings = {"GPT writes. It learns to guess the next token of little stories.",
                 "BERT understands. It learns to guess hidden words from both sides.",
                 "That BERT goes on to learn whether a review is good or bad.",
                 "T5 transforms. It learns to translate English into Vietnamese."},
    .verdicts =
        {"Over {1} tokens of new stories it hesitates between {0} on average,\n   of the {5} that it knows.",
         "In {1} new sentences it guesses {0}% of the hidden words\n   (95% interval {3}% to {4}%).",
         "Of {1} new reviews it gets {0}% right (95% interval {3}% to {4}%).\n   Always giving one answer gets {2}%.",
         "Of {1} new sentences it translates {0}% word for word as expected\n   (95% interval {3}% to {4}%)."},
    .cost = "{} parameters, {} s on {}",
    .closing = "Try them yourself. They know only the toy corpora's words; `{} toy` shows those.",
    .own_file = "Each folder has a report.html with its curves. Then train on a file of your own:",
    .decimal_mark = '.'};

inline constexpr DemoWords kVietnameseDemo{
    .suffix = "-vi",
    .opening =
        "Bốn Transformer nhỏ sẽ học từ đầu, ngay trên máy này.\n"
        "Học xong, mỗi mô hình được thử với văn bản nó chưa từng thấy.",
    .headings = {"GPT biết viết. Nó học đoán token tiếp theo trong những mẩu truyện ngắn.",
                 "BERT biết đọc hiểu. Nó học đoán từ bị che nhờ ngữ cảnh hai bên.",
                 "Chính BERT ấy học tiếp để biết một lời nhận xét là khen hay chê.",
                 "T5 biết chuyển đổi. Nó học dịch tiếng Việt sang tiếng Anh."},
    .verdicts =
        {"Qua {1} token truyện mới, trung bình nó chỉ phân vân giữa {0} token,\n   trong số {5} token nó biết.",
         "Trong {1} câu mới, nó đoán đúng {0}% số từ bị che\n   (khoảng tin cậy 95%: từ {3}% đến {4}%).",
         "Với {1} lời nhận xét mới, nó đúng {0}% (khoảng tin cậy 95%: từ {3}% đến {4}%).\n   Nếu luôn chọn một đáp án "
         "thì chỉ đúng {2}%.",
         "Trong {1} câu mới, nó dịch {0}% số câu khớp từng chữ với đáp án\n   (khoảng tin cậy 95%: từ {3}% đến {4}%)."},
    .cost = "{} tham số, học {} giây trên {}",
    .closing = "Mời bạn tự thử. Chúng chỉ biết các từ trong dữ liệu mẫu; xem bằng lệnh `{} toy`.",
    .own_file = "Mỗi thư mục có tệp report.html vẽ quá trình học. Rồi hãy huấn luyện với tệp của bạn:",
    .decimal_mark = ','};

}  // namespace heed::cli
