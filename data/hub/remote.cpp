#include <heed/autograd/io/files.h>
#include <heed/autograd/translation.h>
#include <heed/data/hub/environment.h>
#include <heed/data/hub/remote.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>
#include <tuple>
#include <utility>

namespace heed::data {
namespace {

namespace fs = std::filesystem;

constexpr int kAttempts = 4;  // in a row that bring nothing
constexpr int kMostRedirects = 10;
constexpr int64_t kBriefPatience = 3;  // in seconds
constexpr int64_t kLongestWait = 600;  // in seconds
constexpr const char* kNoTokenName = "HF_HUB_DISABLE_IMPLICIT_TOKEN";

int64_t to_count(const std::string& digits) { return std::max<int64_t>(std::strtoll(digits.c_str(), nullptr, 10), 0); }

int64_t patience(const char* variable) {
  const int64_t seconds = to_count(environment({variable}));
  return seconds > 0 ? std::min<int64_t>(seconds, 86'400) : 10;
}

// The token, and where it is from.
std::pair<std::string, std::string> read_token() {
  if (is_switched_on({kNoTokenName})) return {};
  std::string source = environment({"HF_TOKEN"}).empty() ? "HUGGING_FACE_HUB_TOKEN" : "HF_TOKEN";
  std::string token = environment({source.c_str()});
  if (std::error_code error; token.empty() && fs::is_regular_file(hub_token_file(), error)) {
    source = hub_token_file().string();
    token = read_file(source);
  }
  token = std::string(trim_end(trim_start(token)));
  if (token.find_first_of("\r\n") != std::string::npos) fail("the token in {} has more than one line", source);
  return {token, source};
}

// "https://host:port/", so that no other host's name can continue it.
std::string origin_of(const std::string& url) { return url.substr(0, url.find('/', url.find("//") + 2)) + '/'; }

bool may_pass(const Response& response) {
  return !response.failure.empty() || response.status >= 500 || response.status == 429 || response.status == 408;
}

// The hub's own words, as ' ("...")'. They are shown on a terminal, so only a line of printable ASCII is kept.
std::string words_of(const Response& response) {
  constexpr size_t kMostLetters = 400;
  std::string words = response.header("x-error-message").substr(0, kMostLetters);
  std::replace_if(words.begin(), words.end(), [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return words.empty() ? "" : fmt::format(" (\"{}\")", words);
}

// Every answer has a RateLimit, such as "resolvers";r=0;t=55: no requests remain, for 55 seconds.
std::optional<int64_t> asked_wait(const Response& response) {
  constexpr std::string_view kUsedUp = ";r=0;t=";
  std::string limit = response.header("ratelimit");
  std::erase(limit, ' ');
  if (const size_t at = limit.find(kUsedUp); response.status == 429 && at != std::string::npos)
    return to_count(limit.substr(at + kUsedUp.size()));
  const std::string after = response.header("retry-after");
  return is_digits(after) ? std::optional(to_count(after)) : std::nullopt;
}

Setback setback_of(const Response& response) {
  if (!response.failure.empty()) return {response.failure};
  const std::optional<int64_t> wait = asked_wait(response);
  return {fmt::format("HTTP status {}{}{}", response.status, words_of(response),
                      wait ? fmt::format(", with a wait of {} s", *wait) : ""),
          wait};
}

// From W/"abc" or "abc".
std::string checksum_of(const Response& response) {
  std::string tag = response.header(response.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  std::erase(tag, '"');
  return tag.starts_with("W/") ? tag.substr(2) : tag;
}

int64_t bytes_in(const fs::path& file) { return fs::exists(file) ? static_cast<int64_t>(fs::file_size(file)) : 0; }

bool has_checksum(const fs::path& file, const std::string& expected) {
  if (expected.size() == 64) return checksum("SHA256", "", file) == expected;
  return checksum("SHA1", fmt::format("blob {}{}", bytes_in(file), '\0'), file) == expected;
}

}  // namespace

Remote::Remote(ModelName name, const FetchOptions& options, bool has_fallback)
    : name_(std::move(name)), options_(options), has_fallback_(has_fallback), endpoint_(environment({"HF_ENDPOINT"})) {
  std::tie(token_, token_source_) = read_token();
  if (endpoint_.empty()) endpoint_ = "https://huggingface.co";
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!endpoint_.starts_with("https://") && !endpoint_.starts_with("http://")) {
    fail("HF_ENDPOINT: expected an address that starts with https:// or http://, got '{}'", endpoint_);
  }
}

HttpRequest Remote::request_for(const std::string& revision, std::string_view file) const {
  std::string url = fmt::format("{}/{}/resolve/", endpoint_, name_.repository);
  for (const char letter : revision) letter == '/' ? url += "%2F" : url += letter;
  return {url.append("/").append(file), {"Accept-Encoding: identity", "User-Agent: heed"}};
}

// The token goes to the hub alone. A redirect to a store of large files already answers a HEAD request.
Response Remote::follow(HttpRequest request) const {
  const std::string hub = origin_of(endpoint_);
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpRequest next = request;
    if (!token_.empty() && next.url.starts_with(hub)) next.headers.push_back("Authorization: Bearer " + token_);
    Response response = send(next);
    if (response.redirect.empty()) return response;
    if (!request.on_body && !response.redirect.starts_with(hub) && response.headers.contains("x-linked-etag"))
      return response;
    if (!response.redirect.starts_with("https://") &&
        !(response.redirect.starts_with("http://") && hub.starts_with("http://"))) {
      fail("{}: {} redirects to an address that is not https", name_.repository, endpoint_);
    }
    request.url = response.redirect;
  }
  fail("{}: {} redirects more than {} times", name_.repository, endpoint_, kMostRedirects);
}

// The server's seconds are rounded down, so one is added.
void Remote::pause(int failures, const Setback& setback) const {
  if (setback.wait > kLongestWait) fail("{}: {}; try again then", name_.repository, setback.reason);
  if (options_.on_note) options_.on_note(fmt::format("{}: {}; trying again", name_.repository, setback.reason));
  std::this_thread::sleep_for(std::chrono::milliseconds(setback.wait ? 1000 * (*setback.wait + 1) : 250 << failures));
}

void Remote::refuse(const Response& response, std::string_view file) const {
  const std::string code = response.header("x-error-code"), words = words_of(response);
  const std::string remedy = is_switched_on({kNoTokenName}) ? fmt::format("unset {} to send your token", kNoTokenName)
                             : token_.empty()               ? translated("put your token in HF_TOKEN")
                                              : fmt::format("check that the token in {} gives access", token_source_);
  if (code == "GatedRepo")
    fail("{0} is gated{3}: accept its terms at {1}/{0}, and {2}", name_.repository, endpoint_, remedy, words);
  if (code == "RevisionNotFound") fail("{} has no branch, tag or commit '{}'", name_.repository, name_.revision);
  const std::string reason = setback_of(response).reason + (response.status == 403 ? "; " + remedy : "");
  if (has_answered_) fail("cannot download {} of {}: {}", file, name_.repository, reason);
  // 401 is also what a caller with no token hears of a model that is private or missing.
  const bool names_token = response.header("x-error-message") == "Invalid credentials in Authorization header";
  if (response.status == 401 && !token_.empty() && (names_token || code != "RepoNotFound")) {
    throw ModelNotFound(fmt::format("{} refuses the token in {}{}. Renew it, or set {}=1 for a public model", endpoint_,
                                    token_source_, words, kNoTokenName));
  }
  if (response.status == 401 || response.status == 404) {
    throw ModelNotFound(tr("{} has no model {}{}. If it is private, {}", endpoint_, name_.repository, words, remedy));
  }
  throw ModelNotFound(tr("{} could not be asked for {}: {}", endpoint_, name_.repository, reason));
}

std::optional<RemoteFile> Remote::describe(const std::string& revision, std::string_view file,
                                           const std::function<void()>& on_never) {
  HttpRequest request = request_for(revision, file);
  request.patience = std::min(patience("HF_HUB_ETAG_TIMEOUT"), has_fallback_ ? kBriefPatience : INT64_MAX);
  Response response = follow(request);
  for (int failures = 1; may_pass(response) && !has_fallback_ && failures < kAttempts; ++failures) {
    if (has_answered_ || response.status != 0) pause(failures, setback_of(response));
    response = follow(request);
  }
  const std::string code = response.header("x-error-code");
  const bool commit_exists = has_answered_ || (has_fallback_ && is_commit(revision));
  if (response.status == 404 && (code == "EntryNotFound" || (code.empty() && commit_exists))) {
    if (on_never && !code.empty() && response.header("x-repo-commit") == revision) on_never();
    return std::nullopt;
  }
  if (!response.failure.empty() || response.status >= 400) refuse(response, file);

  const bool sized = response.redirect.empty() && !response.headers.contains("x-linked-size");
  RemoteFile found{response.header("x-repo-commit"), checksum_of(response),
                   to_count(response.header(sized ? "content-length" : "x-linked-size"))};
  if (is_commit(revision)) found.commit = revision;
  if (!is_commit(found.commit) || !(is_hexadecimal(found.checksum, 40) || is_hexadecimal(found.checksum, 64))) {
    fail(
        "{} does not answer as the hub does: it gives no valid commit and checksum for {} of {}. Check the network, "
        "and HF_ENDPOINT",
        endpoint_, file, name_.repository);
  }
  has_answered_ = true;
  return found;
}

std::optional<Setback> Remote::download_rest(std::string_view file, const RemoteFile& expected,
                                             const fs::path& part) const {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(part.c_str(), "ab"), std::fclose);
  const auto check = [&](bool done) {
    if (!done) fail("cannot write {}: {}", part.string(), std::strerror(errno));
  };
  check(stream != nullptr);
  int64_t bytes = bytes_in(part);
  if (expected.size > 0 && bytes >= expected.size) return {};

  HttpRequest request = request_for(expected.commit, file);
  request.patience = patience("HF_HUB_DOWNLOAD_TIMEOUT");
  if (bytes > 0) request.headers.push_back(fmt::format("Range: bytes={}-", bytes));
  bool started = false;
  request.on_body = [&](const Response& response, std::string_view block) {
    if (!std::exchange(started, true) && response.status != 206) {  // the server starts from the beginning
      check(ftruncate(fileno(stream.get()), 0) == 0);
      bytes = 0;
    }
    bytes += std::ssize(block);
    if (expected.size > 0 && bytes > expected.size) {
      fs::remove(part);
      fail("cannot download {} of {}: more came than the {} bytes announced", file, name_.repository, expected.size);
    }
    check(std::fwrite(block.data(), 1, block.size(), stream.get()) == block.size() && std::fflush(stream.get()) == 0);
    if (options_.on_progress) options_.on_progress({file, bytes, expected.size});
  };
  const Response response = follow(request);
  if (may_pass(response)) return setback_of(response);
  if (response.status >= 300 && response.status != 416) refuse(response, file);  // 416: nothing is left to send
  check(fsync(fileno(stream.get())) == 0);
  if (bytes < expected.size && response.status != 416) return Setback{"the answer ended early"};
  return {};
}

void Remote::download(std::string_view file, const RemoteFile& expected, const fs::path& part) const {
  int64_t furthest = bytes_in(part);
  for (int failures = 1;; ++failures) {
    std::optional<Setback> setback = download_rest(file, expected, part);
    if (!setback) {
      if (has_checksum(part, expected.checksum)) return;
      fs::remove(part);
      setback = Setback{"its checksum is wrong"};
    }
    if (bytes_in(part) > furthest) failures = 0;
    furthest = std::max(furthest, bytes_in(part));
    if (failures == kAttempts) {
      fail("cannot download {} of {}: {}. The same command goes on from where this stopped", file, name_.repository,
           setback->reason);
    }
    pause(failures, {fmt::format("{}: {}", file, setback->reason), setback->wait});
  }
}

}  // namespace heed::data
