#include <cmath>

#include "tests/formats/reading.hpp"

namespace skep::formats {
namespace {

using Names = std::vector<std::string>;

std::string wide_text(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xff);
    bytes += static_cast<char>(big_endian ? unit & 0xff : unit >> 8);
  }
  return bytes;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

double rate_of(std::string_view times) {
  std::string table = "t;v\n";
  for (const char c : times) c == '|' ? table += ";1\n" : table += c;
  return Reading().of(table + ";1\n", {.time = "t"}).rate.value();
}

TEST_CASE("an untidy table reads as the clean one does") {
  for (const std::string table : {
           "a,b\n1.5,-2\n3,4000\n",
           "a,b\n1.5,-2\n3,4000",
           "\ufeffa,b\r\n1.5,-2\r\n3,4000\r\n\x1a",
           "a,b\r1.5,-2\r3,4000\r",
           "a,b\r\r\n1.5,-2\r\r\n3,4000\r\r\n",
           "a;b\n1,5;-2\n3;4000\n",
           "sep=;\na;b\n1,5;-2\n3;4.000,0\n",
           "a\tb\n1,5\t-2\n3\t4 000\n",
           "a|b\n1.5|-2\n3|4'000\n",
           "  a    b\n  1.5 \t-2\n\t3   4000  \n",
           "\"a\",\"b\"\n\"1.5\",\"-2\"\n\"3\",\"4,000.0\"\n",
           "\"a\",\"b\"\n\"1,5\",-2\n3,4000\n",
           " a , 'b' \n 1.5\xc2\xa0, \"-2\" \n=\"3\",\t4000\n",
           "Results, 2024\nBy the lab\n\na,b\n1.5,-2\n3,4000\n",
           "Rate,1000,Hz\na,b\n(s),(V)\n1.5,-2\n3,4000\n",
           "Title,,\n,,\na,b,\n1.5,-2,\n,,\n3,4000,\n,,\n",
           "# made today\n% by me\na,b\n1.5,-2\n// second\n\n3,4000\n\n\n",
           "# a b\n1.5 -2\n3 4000\n",
           "a b\n--- ---\n1.5 -2;\n3 4000;\n",
           ",a,b\n0,1.5,-2\n1,3,4000\n",
           "Unnamed: 0,a,b\n7,1.5,-2\n9,3,4000\n",
           "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 4000\n",
           "name,a,b\n\"two\nlines\",1.5,-2\n\"a \"\"b\"\", c\",3,4000\n",
           "a,b\n0.15D+01,\u22122\n+3.,0.4+004\n",
       }) {
    for (const Use use : {Use::signals, Use::matrix}) {
      CAPTURE(table);
      const Reading reading;
      const Array array = reading.of(table, {.use = use});
      CHECK(array.rows == 2);
      CHECK(array.column_names == Names{"a", "b"});
      CHECK(doubles_of(array) == Doubles{1.5, -2, 3, 4000});
    }
  }
}

TEST_CASE("UTF-16 and Latin-1 are read, and their names become UTF-8") {
  for (const bool big_endian : {false, true}) {
    for (const std::u16string mark : {u"", u"\ufeff"}) {
      const Reading reading;
      const Array array =
          reading.of(wide_text(mark + u"\u00b0C\t\U0001f41d\r\n1\t2\r\n", big_endian));
      CHECK(array.column_names == Names{"\u00b0C", "\U0001f41d"});
      CHECK(doubles_of(array) == Doubles{1, 2});
    }
  }
  CHECK(values_in("t,\xb5V\n1,2\n", {.column = "\u00b5V"}) == Doubles{2});
  check_refused(wide_text(u"\ufeff1,2\n", false) + "3", {"truncated"});
}

TEST_CASE("the smallest tables need no header or separator") {
  CHECK(values_in("5") == Doubles{5});
  CHECK(Reading().of("1 2 3").columns == 3);
  CHECK(Reading().of("Sun activity\n1\n2\n").column_names == Names{"Sun activity"});
  CHECK(Reading().of("1,2\n3,4\n", {.use = Use::matrix}).notes.empty());
  CHECK(values_in("100,200\n300,400\n", {.use = Use::matrix}) == Doubles{100, 200, 300, 400});
}

TEST_CASE("complex numbers are read as NumPy and MATLAB write them") {
  const Doubles expected{1, 2, 3, -0.5, 0, 4, 5, 0};
  CHECK(values_in(" (1.0e+00+2.0e+00j)  (3+-0.5j)\n (0+4j) (5+0j)\n") == expected);
  CHECK(values_in("1+2i,3-0.5i\n4i,5\n") == expected);
  CHECK(values_in("   1.0 + 2.0i   3.0 - 0.5i\n   0 + 4i   5 + 0i\n") == expected);
  CHECK(values_in("1+2i;3-0,5i\n4i;5\n") == expected);
}

TEST_CASE("what first shows far down a table still counts") {
  const Reading reading;
  const Array complex = reading.of(repeated("1\n", 3000) + "2j\n");
  CHECK(complex.element == Element::complex128);
  CHECK(complex.rows == 3001);
  CHECK(values_in(repeated("1;2\n", 3000) + "3;4,5\n").back() == 4.5);
  CHECK(values_in("a,b\n" + repeated("1,\n", 3000) + "1,7\n", {.fill = Fill::zero}).back() == 7);
  check_refused(repeated("1 2\n", 3000) + "3 x\n", {"line 3001", "'x'"});
}

TEST_CASE("line numbers stay right when an ending falls between two reads") {
  for (const std::string_view start : {"", "1", "11"}) {
    check_refused(std::string(start) + repeated("1\r\n", 100'000) + "x\r\n", {"line 100001:"});
  }
}

TEST_CASE("a ragged row is refused with its line") {
  check_refused("1,2,3\n4,5\n", {"line 2", "2 cells", "3 columns"});
  check_refused("a,b\n1,2\n3,4,5\n6,7\n", {"line 3", "3 cells"});
  check_refused("3\n1 2\n3 4\n", {"line 1", "--skip-rows 1"});
  check_refused("a,b\n1,2,3\n4,5,6\n", {"line 2", "header"});
  check_refused("1,\"2\n3,4\n", {"line 1", "quote"});
  CHECK(values_in("3\n1 2\n3 4\n", {.skip_rows = 1}) == Doubles{1, 2, 3, 4});
}

TEST_CASE("a bad number is refused, even in the first row") {
  check_refused("a,b\n1,2\n3,4x\n", {"line 3", "'4x'", "column 'b'"});
  check_refused("a,b\n1,oops\n3,4\n", {"line 2", "'oops'"});
  check_refused("1,x\n3,4\n", {"line 1", "--header yes"});
  check_refused("1.2.3\n4\n", {"line 1"});
  check_refused("1,2\n#DIV/0!,4\n", {"line 2", "#DIV/0!"});
  check_refused("1 1e999\n", {"line 1", "range"});
  check_refused(repeated("1.5\n", 50) + "2\x1b[0m\n", {"line 51", "\\x1b"});
}

TEST_CASE("a comma that may lie within a number is refused until an option settles it") {
  check_refused("a;b\n1,234;5\n", {"line 2", "'1,234'", "--decimal"});
  check_refused("a,b\n\"1,234\",5.5\n", {"line 2", "--decimal"});
  check_refused("a;b\n1,5;2,5\n1.234;3\n", {"line 3", "--decimal"});
  CHECK(values_in("a;b\n1,234;5\n", {.decimal = Decimal::point}) == Doubles{1234, 5});
  CHECK(values_in("a;b\n1,234;5\n", {.decimal = Decimal::comma}) == Doubles{1.234, 5});

  const std::string_view bare = "1,234\n5,678\n";
  check_refused(bare, {"line 1", "--delimiter comma", "--decimal comma"});
  CHECK(values_in(bare, {.delimiter = "comma"}) == Doubles{1, 234, 5, 678});
  CHECK(values_in(bare, {.decimal = Decimal::comma}) == Doubles{1.234, 5.678});
  CHECK(values_in(bare, {.decimal = Decimal::point, .delimiter = "none"}) == Doubles{1234, 5678});

  check_refused("0,5\n0,05\n", {"--decimal comma"});
  check_refused("level\n1,5\n2,25\n", {"--decimal comma"});
  check_refused("1\n2\n3,4\n", {"line 3", "--decimal comma"});
  CHECK(has_note(Reading().of("1,5\n2,25\n"), "--decimal comma"));
  CHECK_THROWS_AS(values_in("1", {.delimiter = "dots"}), wire::BadInput);
}

TEST_CASE("a header of numbers is taken only when it is certain or declared") {
  CHECK(values_in(",0,1\n0,5,6\n1,7,8\n") == Doubles{5, 6, 7, 8});
  CHECK(values_in(",2019,2020\nx,5,6\ny,7,8\n", {.column = "2020"}) == Doubles{6, 8});
  check_refused("0,1,2\n0.5,1.5,2.5\n", {"line 1", "--header"});
  CHECK(values_in("0,1,2\n0.5,1.5,2.5\n", {.header = true}).size() == 3);
  CHECK(values_in("0,1,2\n0.5,1.5,2.5\n", {.header = false}).size() == 6);
}

TEST_CASE("gaps are refused, or filled as asked") {
  const std::string_view table = "t,v\n1,\n2,2\n3,NA\n4,\n5,8\n6,\n";
  check_refused(table, {"line 2", "column 'v'", "4 gaps", "--fill"});
  check_refused("1,,3\n4,,6\n", {"line 1", "--fill"});
  check_refused(",2\n3,4\n", {"line 1", "--fill"});
  check_refused("1,,3\n4,,6\n", {"column 2", "no value to fill"}, {.fill = Fill::linear});
  CHECK(values_in(table, {.column = "t"}).size() == 6);
  CHECK(values_in(table, {.column = "v", .fill = Fill::zero}) == Doubles{0, 2, 0, 0, 8, 0});
  CHECK(values_in(table, {.column = "v", .fill = Fill::previous}) == Doubles{2, 2, 2, 2, 8, 8});
  CHECK(values_in(table, {.column = "v", .fill = Fill::linear}) == Doubles{2, 2, 4, 6, 8, 8});
  CHECK(std::isnan(values_in(table, {.column = "v", .fill = Fill::nan})[2]));
  CHECK(values_in("1\n\n3\nnan\n5\n\n", {.fill = Fill::linear}) == Doubles{1, 2, 3, 4, 5});
}

TEST_CASE("a gap longer than the memory buffer is interpolated") {
  const Doubles ramp =
      values_in("0\n" + repeated("\n", (1 << 18) - 1) + "262144\n", {.fill = Fill::linear});
  Doubles expected((1 << 18) + 1);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<double>(i);
  CHECK(ramp == expected);
}

TEST_CASE("whatever is left out or changed gets a note") {
  const Reading reading;
  CHECK(has_note(reading.of("v,sky\n1,rain\n2,sun\n"), "column 'sky' (text)"));
  CHECK(has_note(reading.of(",v\n0,1\n1,2\n"), "row index"));
  CHECK(has_note(reading.of("My title\na,b\n1,2\n"), "'My title'"));
  CHECK(has_note(reading.of("1\n\n2\n"), "blank row (line 2)"));
  CHECK(has_note(reading.of("1\n#2\n3\n"), "comment (line 2)"));
  CHECK(has_note(reading.of("about 1\n2\n3\n"), "read as the header"));
  CHECK(has_note(reading.of("a,b\n1,\n2,3\n", {.fill = Fill::zero}), "filled 1 gap"));
  CHECK(has_note(reading.of("n,v\nx,1\ny,2\nTotal,3\n"), "total"));
  CHECK(reading.of("9007199254740993\n").lost_exactness);
  CHECK_FALSE(reading.of("9007199254740994\n1e300\n").lost_exactness);
}

TEST_CASE("a matrix may have row labels but no other text") {
  CHECK(has_note(Reading().of("x,1,2\ny,3,4\n", {.use = Use::matrix}), "row labels"));
  check_refused("1,2,x\n3,4,y\n", {"line 1", "'x'"}, {.use = Use::matrix});
}

TEST_CASE("a column is picked by name or by its number in the file") {
  const std::string_view table = "day,Temp,n,n\nmon,1,2,3\ntue,4,5,6\n";
  CHECK(values_in(table, {.column = "temp"}) == Doubles{1, 4});
  CHECK(values_in(table, {.column = "4"}) == Doubles{3, 6});
  check_refused(table, {"3 and 4"}, {.column = "n"});
  check_refused(table, {"matches no column", "2 'Temp'"}, {.column = "0"});
  check_refused(table, {"line 2", "'mon'"}, {.column = "day"});
  check_refused(table, {"same column"}, {.column = "2", .time = "Temp"});
}

TEST_CASE("a time column gives the rate and leaves the data") {
  CHECK(values_in("t,v\n0,5\n0.5,6\n", {.time = "1"}) == Doubles{5, 6});
  CHECK(rate_of("0|0,25|0,5") == 4);
  CHECK(rate_of("0|0.000023|0.000045|0.000068") == doctest::Approx(44100).epsilon(0.01));
  CHECK(rate_of("2024-02-28|2024-02-29|2024-03-01") == 1.0 / 86400);
  CHECK(rate_of("19580329|19580405|19580412") == 1.0 / (7 * 86400));
  CHECK(rate_of("19580330|19580331|19580332") == 1);
  CHECK(rate_of("2024-03-31T00:59:59.999Z|2024-03-31 03:00:00+02:00") == doctest::Approx(1000));
  CHECK(rate_of("11:59:58|11:59:59|12:00:00") == 1);
  CHECK(rate_of("1/31/2024 11:00 PM|2/1/2024 12:00 AM") == 1.0 / 3600);
  CHECK(rate_of("30.01.2024|31.01.2024|01.02.2024") == 1.0 / 86400);
  CHECK(1 / rate_of("2023-01-31|2023-02-28|2023-03-31") == doctest::Approx(365.2425 * 7200));
}

TEST_CASE("times that are uneven, ambiguous or not times are refused") {
  const ReadOptions options{.time = "t"};
  check_refused("t,v\n0,1\n1,1\n2,1\n4,1\n5,1\n", {"line 5", "uneven", "--rate"}, options);
  check_refused("t,v\n0,1\n1,1\n1,1\n", {"line 4", "repeats"}, options);
  check_refused("t,v\n2024-01,1\n2024-02,1\n2024-04,1\n", {"uneven"}, options);
  check_refused("t,v\n01/01/2024,1\n02/01/2024,1\n", {"day or the month"}, options);
  check_refused("t,v\n2023-02-28,1\n2023-02-29,1\n", {"line 3", "not a time"}, options);
  check_refused("t,v\n0,1\n", {"two rows"}, options);
}

TEST_CASE("a file with no table in it is refused") {
  check_refused("", {"empty"});
  check_refused("\n# nothing\n", {"no data"});
  check_refused("a,b\n", {"no numbers"});
  check_refused("1,2\n", {"--skip-rows"}, {.skip_rows = 1});
}

}  // namespace
}  // namespace skep::formats
