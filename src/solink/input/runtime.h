// The start files and C runtime for a bare `solink -shared`. Without them a library's references to libc carry no
// version, so the loader binds the oldest one, and what lives in libc_nonshared.a (atexit) is not found at all.
#pragma once

#include "resolve/resolution.h"

// If the link is a bare one and leaves symbols undefined, puts what the system compiler would add around the inputs,
// and returns true: they must then be resolved again.
bool runtime_supply(Inputs *inputs, Options *options, const Resolution *resolution);

// The LTO plugin that `clang -flto` would name, or NULL. GCC's is of no use without its driver.
const char *runtime_llvm_plugin(const Options *options);
