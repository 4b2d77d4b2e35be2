// The one file that includes cpp-httplib.
#include <heed/apps/cli/lab_server.h>
#include <heed/autograd/context.h>

#include <httplib.h>
#include <unistd.h>
#if __has_include(<sys/random.h>)
#include <sys/random.h>  // macOS has getentropy() here
#endif

#include <array>
#include <atomic>
#include <csignal>

namespace heed::cli {
namespace {

using httplib::Request, httplib::Response;
using Send = explain::Lab::Send;

constexpr const char* kLoopback = "127.0.0.1";

std::string new_secret() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) fail("the system gives no random bytes for the lab's secret");
  return fmt::format("/{:016x}{:016x}/", bits[0], bits[1]);
}

// In a time that does not tell how much of it was right.
bool starts_with_secret(std::string_view path, std::string_view secret) {
  unsigned differences = path.size() < secret.size() ? 1 : 0;
  for (size_t i = 0; i < std::min(path.size(), secret.size()); ++i)
    differences |= static_cast<unsigned char>(path[i] ^ secret[i]);
  return differences == 0;
}

// A page of another site can name this port, or have its own name point here. Its Origin or its Host then shows that.
bool is_from_own_page(const Request& request, int port) {
  const std::string host = request.get_header_value("Host");
  const std::string suffix = port == 80 ? "" : fmt::format(":{}", port);
  return request.get_header_value_count("Host") == 1 && (host == kLoopback + suffix || host == "localhost" + suffix) &&
         (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host);
}

// The library would unpack or repeat such a request without a bound, or wait for the end of its body.
bool is_unbounded(const Request& request) {
  return request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
         request.has_header("Range") ||
         (request.method != "GET" && (request.method != "POST" || !request.has_header("Content-Length")));
}

// The work is done while the answer is sent, so that it can tell when the tab has been closed.
void stream(Response& response, const char* type, const Context& context, std::function<void(const Send&)> work) {
  response.set_chunked_content_provider(type, [&context, work = std::move(work)](size_t, httplib::DataSink& sink) {
    const UseContext as_started(context);
    try {
      work([&](std::string_view piece) { return sink.write(piece.data(), piece.size()); });
    } catch (const std::bad_alloc&) {
      return false;
    }
    sink.done();
    return true;
  });
}

}  // namespace

void serve_lab(explain::Lab& lab, int port, const std::function<void(const LabAddresses&)>& on_ready) {
  // The library compresses the types that it knows, which on loopback only takes time.
  constexpr const char *kLines = "application/x-ndjson", *kPage = "text/html; charset=utf-8";
  const std::string secret = new_secret(), once = new_secret();
  const Context context = Context::current();
  std::atomic<bool> was_opened = false;
  std::signal(SIGPIPE, SIG_IGN);

  httplib::Server server;
  server.set_payload_max_length(explain::kMostRequestBytes);
  server.set_keep_alive_max_count(1);  // so the body of a refused request is never read as the next one
  server.set_keep_alive_timeout(1);
  server.set_tcp_nodelay(true);
  server.set_socket_options([](socket_t socket) {  // by default, another server could share the port
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Referrer-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"}});
  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    using Handled = httplib::Server::HandlerResponse;
    const bool is_own = is_from_own_page(request, port);
    if (is_own && starts_with_secret(request.path, once) && !was_opened.exchange(true)) {
      response.set_redirect(secret);
    } else if (!is_own || !starts_with_secret(request.path, secret)) {
      response.status = 403;
      response.set_content(tr("Open the whole address that `heed lab` has printed."), "text/plain; charset=utf-8");
    } else if (is_unbounded(request)) {
      response.status = 400;
    } else {
      return Handled::Unhandled;
    }
    return Handled::Handled;
  });
  server.Get(secret, [&](const Request&, Response& response) { response.set_content(lab.page(), kPage); });
  server.Get(secret + "learn/([a-z-]{1,20})", [&](const Request& request, Response& response) {
    stream(response, kPage, context,
           [&lab, name = request.matches[1].str()](const Send& send) { lab.lesson(name, send); });
  });
  server.Post(secret + "(pass|train)", [&](const Request& request, Response& response) {
    const auto answer = request.matches[1] == "pass" ? &explain::Lab::pass : &explain::Lab::train;
    stream(response, kLines, context,
           [&lab, answer, body = request.body](const Send& send) { (lab.*answer)(body, send); });
  });

  const int wanted = port;
  port = wanted == 0 ? server.bind_to_any_port(kLoopback) : server.bind_to_port(kLoopback, wanted) ? wanted : -1;
  if (port < 0) fail("cannot listen on port {}; choose another --port, or leave it out", wanted);
  const std::string origin = fmt::format("http://{}:{}", kLoopback, port);
  on_ready({origin + secret, origin + once});
  if (!server.listen_after_bind()) fail("the lab's server has stopped");
}

}  // namespace heed::cli
