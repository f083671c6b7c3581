#include "worker/logbook.hpp"

#include "wire/codec.hpp"
#include "wire/expected.hpp"

namespace skep::worker {
namespace {

class FileLogbook final : public Logbook {
 public:
  explicit FileLogbook(std::string path) : path_(std::move(path)) {}

  std::vector<Underway> read() override {
    auto tasks = wire::attempt([&] {
      return wire::from_value<std::vector<Underway>>(
          wire::decode(wire::File::open(path_).read_to_end()));
    });
    return tasks ? *tasks : std::vector<Underway>();
  }

  void write(const std::vector<Underway>& tasks) override {
    if (tasks.empty()) return wire::remove_tree(path_);
    wire::attempt([&] {
      wire::File::create(path_).write(wire::encode(wire::to_value(tasks)));
      return wire::Ok{};
    });
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Logbook> open_logbook(const client::Home& home) {
  return std::make_unique<FileLogbook>(home / "underway");
}

}  // namespace skep::worker
