// The part of sum_kernel.cpp that differs between its builds.

int term() { return TERM; }
