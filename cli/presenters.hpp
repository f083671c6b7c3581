#pragma once

#include "cli/answer.hpp"

namespace skep::cli {

std::unique_ptr<Presenter> make_factor_presenter(const Destination& destination);
std::unique_ptr<Presenter> make_fft_presenter(const Destination& destination);
std::unique_ptr<Presenter> make_matmul_presenter(const Destination& destination);
std::unique_ptr<Presenter> make_custom_presenter(const Destination& destination);
std::unique_ptr<Presenter> make_run_presenter(const Destination& destination);

}  // namespace skep::cli
