#include <unordered_map>

#include "space/store.hpp"
#include "wire/file.hpp"

namespace skep::space {
namespace {

class ScratchStore final : public Store {
 public:
  explicit ScratchStore(const std::string& path) : file_(wire::File::create(path)) {}

  void load(const std::function<void(std::int64_t id, const Row&)>& /*visit*/) override {}

  void commit(const Delta& delta) override {
    for (const auto& [id, row] : delta) {
      if (!row || row->kind != RowKind::tuple) continue;
      file_.write_at(end_, row->body);
      places_[id] = {end_, row->body.size()};
      end_ += std::ssize(row->body);
    }
  }

  bool has_room() override { return true; }

  Row find(std::int64_t id) override {
    const auto [offset, size] = places_.at(id);
    Row row{RowKind::tuple, std::string(size, '\0')};
    file_.read_at(offset, row.body);
    return row;
  }

  [[nodiscard]] bool is_durable() const override { return false; }

 private:
  wire::File file_;
  std::int64_t end_ = 0;
  std::unordered_map<std::int64_t, std::pair<std::int64_t, std::size_t>> places_;
};

}  // namespace

std::unique_ptr<Store> make_scratch_store(const std::string& path) {
  return std::make_unique<ScratchStore>(path);
}

}  // namespace skep::space
