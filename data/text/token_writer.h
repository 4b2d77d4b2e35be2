#pragma once

#include <heed/data/text/spool.h>
#include <heed/data/token_ids.h>

#include <span>

namespace heed::data {

// Makes a TokenIds piece by piece. Each id takes as few bytes as the vocabulary allows.
class TokenWriter {
 public:
  explicit TokenWriter(int64_t vocabulary);

  void append(std::span<const int32_t> ids);
  int64_t size() const { return spool_->size() / width_; }
  TokenIds finish() &&;

 private:
  std::shared_ptr<Spool> spool_ = std::make_shared<Spool>();
  int width_ = 1;
};

}  // namespace heed::data
