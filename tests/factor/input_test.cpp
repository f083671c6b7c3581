#include <fmt/core.h>

#include "jobs/factor/expression.hpp"
#include "jobs/factor/tuning.hpp"
#include "tests/factor/factor_job.hpp"

namespace skep::test {
namespace {

using jobs::factor::evaluate;

/// Why the token is refused, or "accepted".
std::string refusal(std::string_view token) {
  try {
    evaluate(token);
  } catch (const wire::BadInput& reason) {
    return reason.what();
  }
  return "accepted";
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string out;
  for (; times > 0; --times) out += text;
  return out;
}

TEST_CASE("a number may have a plus sign, leading zeros and leading space") {
  for (const char* token : {"7", "+7", "007", "+007", " 7", "  +7"}) CHECK(evaluate(token) == "7");
  CHECK(evaluate("+000") == "0");
}

TEST_CASE("an expression follows the usual precedence") {
  CHECK(evaluate("2^128+1") == "340282366920938463463374607431768211457");
  CHECK(evaluate("2+3*4^2") == "50");
  CHECK(evaluate("2^3^2") == "512");
  CHECK(evaluate("10-3-2") == "5");
  CHECK(evaluate("100/10/5") == "2");
  CHECK(evaluate(" ( 10^5 - 1 ) / 9 ") == "11111");
  CHECK(evaluate("2^3!+3!^2") == "100");
  CHECK(evaluate("20!+0!") == "2432902008176640001");
  CHECK(evaluate("010+09") == "19");
  CHECK(evaluate("(1-3)^3+9") == "1");
}

TEST_CASE("zero and the units can be raised to any power") {
  CHECK(evaluate("0^0") == "1");
  CHECK(evaluate("0^9^99") == "0");
  CHECK(evaluate("1^9^99") == "1");
  CHECK(evaluate("(0-1)^9^99+1") == "0");
  CHECK(evaluate("(0-1)^8^99+1") == "2");
}

TEST_CASE("a malformed token is refused") {
  for (const char* token : {"", "+", "-7", "-0", "++7", "+ 7", "7 8", "0x10", "1e3", "1.5", "2^",
                            "(2", "2)", "()", "2**3", "2(3)", "5!!", "abc"}) {
    CAPTURE(token);
    CHECK(refusal(token).starts_with("is not a valid positive integer"));
  }
}

TEST_CASE("an expression with no natural value is refused, with the reason") {
  CHECK(refusal("1-2") == "is negative");
  CHECK(refusal("1/0") == "divides by zero");
  CHECK(refusal("7/2") == "has a division that leaves a remainder");
  CHECK(refusal("2^(0-1)") == "has a negative exponent");
  CHECK(refusal("(0-1)!") == "has the factorial of a negative number");
}

TEST_CASE("each limit on a token holds at its edge") {
  using jobs::factor::kMaxDigits, jobs::factor::kMaxNesting, jobs::factor::kMaxOperators;
  CHECK(refusal("00" + repeated("9", kMaxDigits)) == "accepted");
  CHECK(refusal(repeated("9", kMaxDigits + 1)).starts_with("is too large"));
  CHECK(evaluate(fmt::format("10^{}-1", kMaxDigits)).size() == kMaxDigits);
  CHECK(refusal(fmt::format("10^{}", kMaxDigits)).starts_with("is too large"));

  const std::string nested = repeated("(", kMaxNesting) + "1" + repeated(")", kMaxNesting);
  CHECK(refusal(nested) == "accepted");
  CHECK(refusal("(" + nested + ")").starts_with("nests more than"));

  CHECK(refusal("1" + repeated("^1", kMaxOperators)) == "accepted");
  CHECK(refusal("1" + repeated("^1", kMaxOperators + 1)).starts_with("has more than"));

  CHECK(refusal(repeated("0", jobs::factor::kMaxTokenBytes)) == "accepted");
  CHECK(refusal(repeated("0", jobs::factor::kMaxTokenBytes + 1)).starts_with("is longer than"));
}

TEST_CASE("an enormous value is refused without being computed") {
  for (const char* token : {"9^9^9", "2^2^64", "2^4294967297", "(10^9)!", "99999!", "0*9^9^9"}) {
    CAPTURE(token);
    CHECK(refusal(token).starts_with("is too large"));
  }
}

TEST_CASE("a bad token is reported with its line and the rest are still factored") {
  FactorJob job;
  const jobs::FactorInput input = job.build("6 x\x1b\r\n\t+010\v\f2^4\n\n1/0");
  CHECK(input.numbers == 3);
  CHECK(input.bad_tokens == 2);
  REQUIRE(input.complaints.size() == 2);
  CHECK(input.complaints[0].starts_with("line 1: 'x\\"));
  CHECK(input.complaints[1] == "line 4: '1/0' divides by zero");
  CHECK(job.print(job.driver.run(input.draft)) == "6: 2 3\n10: 2 5\n16: 2 2 2 2\n");
}

TEST_CASE("an argument is one token even if it holds spaces") {
  const wire::TempFolder scratch;
  jobs::FactorBuilder builder(scratch.path());
  builder.add_argument("3/0");
  builder.add_argument("2^5 + 1");
  const jobs::FactorInput input = builder.finish();
  CHECK(input.draft.title == "2^5 + 1");
  CHECK(input.draft.inputs.at(0).read() == "33\n");
  CHECK(input.complaints == std::vector<std::string>{"'3/0' divides by zero"});
}

TEST_CASE("only the first bad tokens get a message, and a long one is cut short") {
  FactorJob job;
  const jobs::FactorInput input = job.build(repeated(repeated("x", 500) + " ", 100));
  CHECK(input.bad_tokens == 100);
  REQUIRE(input.complaints.size() == jobs::factor::kMaxComplaints + 1);
  CHECK(input.complaints.front().size() < 200);
  CHECK(input.complaints.back() == "and 80 more bad tokens");
}

TEST_CASE("the job is the same however the text is cut into chunks") {
  const std::string text = "12 +7\n2^64  bad\n" + repeated("1", 300'000) + " 0099\n5";
  FactorJob job;
  const jobs::FactorInput whole = job.build(text);
  CHECK(whole.draft.inputs.at(0).read() == "12\n7\n18446744073709551616\n99\n5\n");
  for (const std::size_t size : {1, 2, 3, 7, 4096}) {
    jobs::FactorBuilder builder(job.scratch.path());
    for (std::size_t at = 0; at < text.size(); at += size) builder.add_text(text.substr(at, size));
    const jobs::FactorInput cut = builder.finish();
    CHECK(cut.draft.inputs.at(0).read() == whole.draft.inputs.at(0).read());
    CHECK(cut.draft.args == whole.draft.args);
    CHECK(cut.complaints == whole.complaints);
  }
}

TEST_CASE("a long input goes to a file and its arguments stay small") {
  FactorJob job;
  const std::string text = sequence(0, 300'000);
  const jobs::Draft draft = job.build(text).draft;
  CHECK(draft.inputs.at(0).in_file());
  CHECK((draft.inputs.at(0).read() == text));
  CHECK(wire::from_value<jobs::factor::Args>(draft.args).blocks.data.size() < 20'000);
}

TEST_CASE("more large numbers than one job can hold are refused") {
  const wire::TempFolder scratch;
  jobs::FactorBuilder builder(scratch.path());
  constexpr std::size_t kDigits = 1 << 16;
  const std::string number(kDigits, '7');
  for (std::size_t i = 0; i < jobs::factor::kMaxLargeDigits / kDigits; ++i) {
    builder.add_argument(number);
  }
  CHECK_THROWS_AS(builder.add_argument(number), wire::BadInput);
}

}  // namespace
}  // namespace skep::test
