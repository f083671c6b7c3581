#include "cli/qr_code.hpp"

#include <qrencode.h>

#include <memory>

#include "wire/error.hpp"

namespace skep::cli {

std::string qr_code(const std::string& text, bool colour) {
  constexpr int kQuietZone = 4;
  const std::unique_ptr<QRcode, decltype(&QRcode_free)> code(
      QRcode_encodeString8bit(text.c_str(), 0, QR_ECLEVEL_L), QRcode_free);
  if (!code) throw wire::BadInput("the link is too long for a QR code");
  const auto is_light = [&](int x, int y) {
    return x < 0 || y < 0 || x >= code->width || y >= code->width ||
           (code->data[y * code->width + x] & 1) == 0;
  };
  std::string lines;
  // A character is twice as high as it is wide, so it holds two rows.
  for (int y = -kQuietZone; y < code->width + kQuietZone; y += 2) {
    if (colour) lines += "\x1b[97;40m";
    for (int x = -kQuietZone; x < code->width + kQuietZone; ++x)
      lines += is_light(x, y) ? (is_light(x, y + 1) ? "█" : "▀") : (is_light(x, y + 1) ? "▄" : " ");
    lines += colour ? "\x1b[0m\n" : "\n";
  }
  return lines;
}

}  // namespace skep::cli
