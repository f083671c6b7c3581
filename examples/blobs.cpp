// Passes a file through the grid: the tuple carries only a reference, however large the file is.
// Run it in a folder where it may write draft.txt and copy.txt.

#include <fstream>
#include <iostream>

#include "client/client.hpp"
#include "wire/error.hpp"

using skep::client::Client;
using skep::wire::BlobRef;
using skep::wire::Type;

namespace {

void send(const Client& grid, const std::string& path) {
  // The blob stays for as long as a tuple refers to it.
  grid.space("example-blobs").out({"file", path, grid.put_blob(path)});
}

void receive(const Client& grid, const std::string& path) {
  // A claim, unlike `in`, keeps the tuple and so the blob until the download has succeeded.
  auto claim = grid.space("example-blobs").claim({"file", Type::string, Type::blob}).value();
  const auto& name = claim.tuple()[1].as<std::string>();
  const auto& blob = claim.tuple()[2].as<BlobRef>();
  grid.get_blob(blob, path);
  std::cout << "received " << name << ", " << blob.size << " bytes\n";
  claim.complete();
}

}  // namespace

int main() try {
  const Client grid = Client::connect();
  std::ofstream("draft.txt") << "A skep is a straw beehive.\n";
  send(grid, "draft.txt");
  receive(grid, "copy.txt");
  std::cout << std::ifstream("copy.txt").rdbuf();
} catch (const skep::wire::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
