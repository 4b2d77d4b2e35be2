// A tokenizer turns text into the ids that a model reads, and ids back into text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {
struct Stages;

enum class TokenizerMethod { characters, bpe, wordpiece };

// The kind of model that a tokenizer is for. It decides the special tokens, and the template of a model's input.
enum class TokenizerFamily {
  gpt,   // A                                     <|endoftext|> has the last id
  bert,  // [CLS] A [SEP],  [CLS] A [SEP] B [SEP]   the first ids are [PAD] [UNK] [CLS] [SEP] [MASK]
  t5,    // A </s>,  A </s> B </s>                  the first ids are <pad> </s>
};

struct TokenizerOptions {
  TokenizerMethod method = TokenizerMethod::bpe;
  TokenizerFamily family = TokenizerFamily::gpt;
  // Counts the special tokens too. There are fewer once no pair of tokens occurs twice, and more if WordPiece's
  // alphabet alone needs more. A character tokenizer ignores it.
  int64_t size = 8000;
  bool lowercase = false;  // accents stay
  int64_t sentinels = 0;   // how many of T5's <extra_id_N>, for span corruption
  // Whether a small WordPiece vocabulary is filled up with the words that occur once, and with the starts of words.
  bool keeps_rare_words = false;
};

struct EncodeOptions {
  // Whether "<|endoftext|>" in the text means that token, as in a prompt, or is plain text, as in a training file.
  bool parse_special_tokens = false;
};

struct InputOptions {
  // Counts the template's tokens too. A text loses its end; of a pair, the longer text is cut first.
  int64_t max_length = INT64_MAX;
  bool parse_special_tokens = false;  // as in EncodeOptions
};

// The code points [begin, end) of a text. As in `tokenizers`, a byte-level token has its leading space, unless trimmed.
struct Offsets {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Offsets&) const = default;
};

// A model's input: the tokens of a text or a pair, within the special tokens of the template.
struct Encoding {
  static constexpr int32_t kNoWord = -1;

  std::vector<int32_t> ids;       // [tokens]
  std::vector<int32_t> segments;  // [tokens]; BERT's token types: 1 for the second text and its [SEP]
  std::vector<Offsets> offsets;   // [tokens]; within the token's own text, and {0, 0} for the template's tokens
  std::vector<int32_t> words;     // [tokens]; which word of that text, and kNoWord for the template's tokens
  bool truncated = false;
};

struct DecodeOptions {
  bool skip_special_tokens = false;
};

// The contents of the two files in which a Hugging Face folder keeps its tokenizer.
struct TokenizerFiles {
  static constexpr std::string_view kTokenizerName = "tokenizer.json";
  static constexpr std::string_view kConfigName = "tokenizer_config.json";

  std::string tokenizer;
  std::string config = {};  // may be empty
};

// Immutable, cheap to copy, and safe to share between threads. All text is UTF-8, as read_text gives it.
class Tokenizer {
 public:
  // Any method goes with any family. Accents are kept, and composed and decomposed text give the same tokens.
  static Tokenizer train(std::string_view text, const TokenizerOptions& options);
  // One token for each character of `text`, then "<unk>" and "<|endoftext|>".
  static Tokenizer train_characters(std::string_view text);
  // Byte-level BPE: the 256 bytes, the merges learned from `text`, then "<|endoftext|>". The result has fewer than
  // `size` tokens when no pair of tokens is left that occurs twice.
  static Tokenizer train_bpe(std::string_view text, int64_t size);

  // Both refuse by name any part that heed does not implement. `source` says in errors where the files came from.
  // A folder gives the tokenizer that AutoTokenizer gives, from tokenizer.json, vocab.txt, or vocab.json and
  // merges.txt.
  static Tokenizer load(const std::string& folder);
  static Tokenizer from_files(const TokenizerFiles& files, const std::string& source);
  TokenizerFiles to_files(int64_t model_max_length, bool with_segments = true) const;
  // Those files, for load(). Without `with_segments`, `transformers` hands the model no token types.
  void save(const std::string& folder, int64_t model_max_length, bool with_segments = true) const;

  // A copy whose template is the text and then the end token, or else the text alone. The first tells a GPT that has
  // learned replies where a prompt ends.
  Tokenizer with_end_after_text(bool adds_end) const;
  // A copy in which each of these characters is a token, and whose decoding takes no space away. Old tokens keep their
  // ids, and new ones follow them.
  Tokenizer with_characters(std::span<const std::string> characters) const;
  // The Jinja that lays out a chat for the model; empty if it has none. See chat.h.
  const std::string& chat_template() const;
  Tokenizer with_chat_template(std::string_view jinja) const;

  // The text's own tokens, without the template.
  std::vector<int32_t> encode(std::string_view text, const EncodeOptions& options = {}) const;
  // Of each text, on all threads.
  std::vector<std::vector<int32_t>> encode_each(std::span<const std::string> texts,
                                                const EncodeOptions& options = {}) const;
  // Puts ids that `encode` gave into the template of one text.
  std::vector<int32_t> with_template(std::span<const int32_t> ids) const;

  Encoding encode_input(std::string_view text, const InputOptions& options = {}) const;
  Encoding encode_pair(std::string_view first, std::string_view second, const InputOptions& options = {}) const;
  // Of a sentence that is already cut into words: `words` indexes these, and offsets count from a word's start. A word
  // that would give no token gives the unknown one. Each word is spelled as in running text, after a space.
  Encoding encode_words(std::span<const std::string> words, const InputOptions& options = {}) const;

  // Bytes that form no character become U+FFFD. An id of size() or more gives no text: a model may have spare rows.
  std::string decode(std::span<const int32_t> ids, const DecodeOptions& options = {}) const;
  // The characters of `text` that have no token, each once, in order of appearance.
  std::vector<std::string> unknown_characters(std::string_view text) const;
  // Whether 2% or more of the words of `text` lose accents, as in an uncased BERT, to which "má" and "mà" are one word.
  bool strips_accents(std::string_view text) const;

  int64_t size() const;
  std::optional<int32_t> end_id() const;
  std::optional<int32_t> unknown_id() const;
  std::optional<int32_t> pad_id() const;
  std::optional<int32_t> cls_id() const;
  std::optional<int32_t> sep_id() const;
  std::optional<int32_t> mask_id() const;
  // Of "<extra_id_{index}>".
  std::optional<int32_t> sentinel_id(int64_t index) const;
  bool is_special(int32_t id) const;
  // As the vocabulary spells it: "Ġthe".
  const std::string& token(int32_t id) const;
  // For people: " the", or WordPiece's "##ing". Control characters and parts of a character are escaped: "\n",
  // "\xE1\xBB".
  std::string readable_token(int32_t id) const;

 private:
  friend class ChatTemplate;
  friend class StreamDecoder;
  explicit Tokenizer(std::shared_ptr<const Stages> pipeline);

  std::shared_ptr<const Stages> pipeline_;
};

// Decodes ids as they are generated. A token may end inside a character: that part waits for the token that completes
// it. Nothing else waits, but for a space that the tokenizer's clean-up may yet remove. The pieces, joined, equal
// Tokenizer::decode of all the ids. To continue a prompt, push its ids first: a text's first token may be written
// differently.
class StreamDecoder {
 public:
  explicit StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options = {});

  // The whole characters that `id` completes; possibly none.
  std::string push(int32_t id);
  // What was still waiting; U+FFFD for a character that was left unfinished.
  std::string finish();

 private:
  Tokenizer tokenizer_;
  DecodeOptions options_;
  std::string unfinished_;
  bool first_ = true;  // a text's first token has no space before it
};

}  // namespace heed::data
