#pragma once

#include <fmt/core.h>

#include <array>
#include <string>

#include "wire/text.hpp"

// What all of Skep's pictures share.

namespace skep::formats {

/// A generous mean for the 12-pixel font, whose true metrics only the viewer knows.
inline constexpr double kLetterWidth = 7.4;
/// Okabe and Ito's palette, which stays distinct under colour blindness, with grey for its yellow.
inline constexpr std::array<std::string_view, 8> kColours{
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"};

/// Anything at all as at most `letters` letters of valid XML text.
struct Caption {
  Caption(std::string_view raw, std::size_t letters) {
    std::string safe = wire::printable(raw);
    // The two code points that are valid in UTF-8 and not in XML become U+FFFD.
    for (const std::string_view banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
      for (std::size_t at = 0; (at = safe.find(banned, at)) != std::string::npos;) {
        safe[at + 2] = '\xbd';
      }
    }
    std::size_t count = 0;
    for (const char byte : safe) {
      if ((byte & 0xc0) != 0x80 && ++count > letters) {
        xml += "&#8230;";
        break;
      }
      if (byte == '&' || byte == '<' || byte == '>') {
        xml += fmt::format("&#{};", static_cast<int>(byte));
      } else {
        xml += byte;
      }
    }
    width = kLetterWidth * static_cast<double>(count);
  }

  std::string xml;
  double width = 0;
};

/// A whole picture on a white ground, around the elements in `body`.
inline std::string svg_document(int width, int height, std::string_view title,
                                std::string_view body) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}")"
      R"( role="img" font-family="sans-serif" font-size="12" fill="#222">)"
      "\n<title>{2}</title>\n"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
      "\n{3}</svg>\n",
      width, height, Caption(title, 200).xml, body);
}

inline std::string svg_text(double x, double y, std::string_view attributes, std::string_view xml) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, xml);
}

}  // namespace skep::formats
