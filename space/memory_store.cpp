#include "space/store.hpp"
#include "wire/error.hpp"

namespace skep::space {

void MemoryStore::load(const std::function<void(std::int64_t id, const Row&)>& visit) {
  for (const auto& [id, row] : rows_) visit(id, row);
}

void MemoryStore::commit(const Delta& delta) {
  if (broken) throw wire::Error(wire::Code::full, "the simulated disk is broken");
  for (const auto& [id, row] : delta) {
    if (row) {
      rows_[id] = *row;
    } else {
      rows_.erase(id);
    }
  }
  if (committed) committed(delta);
}

}  // namespace skep::space
