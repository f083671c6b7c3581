#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace skep::jobs::run {

/// Follows a shell script's quoting as it is written, to quote each variable for where it stands.
/// Should it ever be misled, a name may be split into words, but it is still not run.
class Script {
 public:
  void add_text(std::string_view run);
  /// Throws `wire::BadInput` where the shell would not expand it.
  void add_variable(const std::string& name);

  [[nodiscard]] bool starts_word() const { return starts_word_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  enum class Within {
    commands,
    backticks,
    arithmetic,
    single_quotes,
    double_quotes,
    comment,
    document
  };

  /// A here-document, which begins on the line after its `<<`.
  struct Document {
    /// The line that ends it.
    std::string end;
    /// That was in quotes, so nothing in the document is expanded.
    bool quoted = false;
  };

  [[nodiscard]] Within within() const { return nesting_.back(); }
  void toggle(Within place);
  void follow(char c);
  void follow_document(char c);
  void end_line();

  std::string text_;
  std::vector<Within> nesting_{Within::commands};
  /// Where each `<<` of this line ends.
  std::vector<std::size_t> redirections_;
  std::deque<Document> documents_;
  bool escaped_ = false;
  bool starts_word_ = true;
};

}  // namespace skep::jobs::run
