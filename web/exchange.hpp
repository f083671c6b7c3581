#pragma once

// HTTP/1.1, with Boost.Beast kept behind this header because it is slow to compile.

#include <map>

#include "web/channel.hpp"

namespace skep::web {

using Fields = std::map<std::string, std::string>;

/// A request is refused with this status.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, std::string code, const std::string& message, Fields fields = {})
      : std::runtime_error(message),
        status(status),
        code(std::move(code)),
        fields(std::move(fields)) {}
  int status;
  std::string code;
  Fields fields;
};

struct Head {
  int status = 200;
  Fields fields;
};

/// One request and its reply. Calls block, and throw `Cut` or `Refusal`.
class Exchange {
 public:
  /// For the whole head of a request, for the whole of a small body, and between runs of a large
  /// one.
  static constexpr std::chrono::seconds kPatience{10};
  static constexpr std::uint32_t kHeadBytes = 16 << 10;

  /// Reads requests until the connection ends. `refuse` answers those that cannot be read.
  static void serve(Channel& channel, const std::function<void(Exchange&)>& answer,
                    const std::function<void(Exchange&, const Refusal&)>& refuse);

  [[nodiscard]] Channel& channel() const;
  [[nodiscard]] std::string method() const;
  /// The parts between slashes, each decoded.
  [[nodiscard]] const std::vector<std::string>& path() const { return path_; }
  [[nodiscard]] std::optional<std::string> query(const std::string& name) const;
  /// Empty if it is absent. A field that is repeated has its values joined.
  [[nodiscard]] std::string field(const std::string& name) const;

  /// Each refuses a body of more than `limit` bytes, before reading it if its size is declared.
  std::string read_body(std::int64_t limit);
  void read_body(std::int64_t limit, const std::function<void(std::string_view)>& take);

  void reply(Head head, std::string_view body);
  /// The body is whatever `write` is given: `size` bytes, or else all until the connection ends.
  void begin_reply(Head head, std::optional<std::int64_t> size);
  void write(std::string_view data);
  /// 0 until there is a reply.
  [[nodiscard]] int status() const { return status_; }

 private:
  struct Reader;
  explicit Exchange(Reader& reader) : reader_(reader) {}
  void read_head();
  void read_target(std::string_view target);
  void read_runs(std::int64_t limit, bool patient,
                 const std::function<void(std::string_view)>& take);

  Reader& reader_;
  std::vector<std::string> path_;
  std::map<std::string, std::string> query_;
  int status_ = 0;
  bool keep_alive_ = false;
};

/// Every byte but letters, digits and `-._~` as %XX.
std::string percent_encoded(std::string_view text);

}  // namespace skep::web
