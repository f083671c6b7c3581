#pragma once

// Each check says what is wrong with a result, or nothing. A result may hold anything at all.

#include "kernels/factor/tasks.hpp"
#include "kernels/factor/words.hpp"

namespace skep::kernels::factor {

using Fault = std::optional<std::string>;

/// `lines` must be the right line for each of `numbers`, and `result` must agree with them.
Fault check_batch(const BatchTask& task, std::string_view numbers, const BatchResult& result,
                  std::string_view lines, WordFactorer& words);

/// Finding nothing always passes, since only doing the work again could refute it.
Fault check_search(const std::string& composite, const SearchResult& result);

}  // namespace skep::kernels::factor
