#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wire/file.hpp"
#include "wire/value.hpp"

namespace skep::test {

using Words = std::vector<std::string>;

/// Waits for a condition, and fails the test, naming `what`, if it does not come in good time.
void eventually(const std::string& what, const std::function<bool()>& holds);

/// How a command ended. `exit` is 128 plus the signal if one killed it.
struct Ended {
  int exit = 0;
  std::string out;
  std::string err;

  [[nodiscard]] wire::Value json() const;
  /// The output without its last line end.
  [[nodiscard]] std::string line() const { return out.substr(0, out.find_last_not_of('\n') + 1); }
  [[nodiscard]] bool said(std::string_view text) const {
    return err.find(text) != std::string::npos;
  }
};

/// A real child process whose output goes to files. It is killed if it outlives this object.
class Process {
 public:
  Process(const Words& command, const Words& environment, const std::string& folder,
          const std::string& input);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  void signal(int number) const;
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  bool running();
  void await_output(const std::string& text);
  Ended wait();

 private:
  wire::TempFolder files_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

std::string read_file(const std::string& path);
/// Makes its folders too.
void write_file(const std::string& path, std::string_view text, unsigned mode = 0644);
bool exists(const std::string& path);
/// Zero if the file is not there.
std::int64_t count_lines(const std::string& path);
/// The relative names of all files below a folder, sorted.
Words files_below(const std::string& folder);
/// Neither gone nor a zombie.
bool is_alive(pid_t process);

}  // namespace skep::test
