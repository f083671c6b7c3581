#include "formats/read.hpp"

#include <fmt/core.h>

#include <limits>

#include "formats/columns.hpp"
#include "formats/encoding.hpp"
#include "formats/npy_description.hpp"
#include "formats/readers.hpp"

namespace skep::formats {
namespace {

struct Foreign {
  std::string_view magic;
  std::string_view advice;
};

/// Files that people take for arrays, and what to do with each.
constexpr auto kForeignFormats = std::to_array<Foreign>({
    {"PK\x03\x04",
     "a zip archive, such as .npz or .xlsx; unpack the .npy file, or save the sheet as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel or other Office file; save the sheet as CSV"},
    {"\x1f\x8b", "compressed with gzip; unpack it, or pass <(zcat FILE)"},
    {"BZh9", "compressed with bzip2; unpack it, or pass <(bzcat FILE)"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it, or pass <(xzcat FILE)"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or pass <(zstdcat FILE)"},
    {"\x89HDF", "an HDF5 file; save one of its arrays as .npy or CSV"},
    {"PAR1", "a Parquet file; save it as .npy or CSV"},
    // libsndfile would take the first array in it for a recording, and make up a rate.
    {"MATLAB ", "a MATLAB file; save one of its arrays as CSV with writematrix"},
});

void refuse_if_foreign(const Source& source, std::string_view start) {
  for (const Foreign& foreign : kForeignFormats) {
    if (start.starts_with(foreign.magic)) source.refuse(fmt::format("this is {}", foreign.advice));
  }
}

Array read_any(const Source& source, const ReadOptions& options, const std::string& scratch_folder,
               Part part) {
  if (source.size == 0) source.refuse("the file is empty");
  const auto chosen = [&](Array array) {
    return keep_chosen_columns(std::move(array), source, options, scratch_folder);
  };

  const std::string start = source.bytes(0, 8);
  if (start.starts_with(kNpyMagic)) return chosen(read_npy(source, scratch_folder, part));
  // Text comes before audio, because UTF-16's byte-order mark is also how an MPEG frame begins.
  const std::optional<Encoding> encoding = text_encoding(source);
  if (!encoding) {
    refuse_if_foreign(source, start);
    if (auto recording = read_audio(source, scratch_folder)) return chosen(std::move(*recording));
    if (!is_flawed_text(source)) {
      source.refuse(
          "this is not a .npy file, a table, a Matrix Market file or a known kind of audio");
    }
  }
  const Source text = narrowed(source, encoding.value_or(Encoding{}), scratch_folder);
  if (is_matrix_market(text)) return chosen(read_matrix_market(text, scratch_folder, part));
  return read_table(text, options, scratch_folder, part);
}

}  // namespace

Array read_array(const std::string& path, const ReadOptions& options,
                 const std::string& scratch_folder) {
  if (options.skip_rows < 0 || options.skip_rows == std::numeric_limits<std::int64_t>::max()) {
    throw wire::BadInput(fmt::format("--skip-rows cannot be {}", options.skip_rows));
  }
  const Source source = open_source(path, scratch_folder);
  Array array = read_any(source, options, scratch_folder, Part::values);
  if (array.is_integer && array.lost_exactness && options.use == Use::matrix)
    array.residues = read_any(source, options, scratch_folder, Part::residues).data;
  source.file.require_version(source.version);
  return array;
}

}  // namespace skep::formats
