#pragma once

#include "jobs/arrays/buffer.hpp"
#include "jobs/context.hpp"
#include "kernels/matmul/task.hpp"

namespace skep::kernels {

/// Each returns the task's output. Only a product's last bits depend on the device.
jobs::Pages compute(const RegroupTask& task, jobs::Context& context);
jobs::Pages compute(const ProductTask& task, jobs::Context& context);
jobs::Pages compute(const SumTask& task, jobs::Context& context);

}  // namespace skep::kernels
