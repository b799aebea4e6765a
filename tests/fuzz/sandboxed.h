// Included before every source file of the programs.
#pragma once

#include "sandbox.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define exit(status) sandbox_exit(status)
#define atexit(function) 0
#define calloc(count, size) sandbox_calloc(count, size)
#define malloc(size) sandbox_calloc(1, size)
#define free(block) sandbox_free(block)
#define open(...) sandbox_openat(AT_FDCWD, __VA_ARGS__)
#define openat(...) sandbox_openat(__VA_ARGS__)
#define fallocate(descriptor, mode, offset, size) sandbox_fallocate(size)
#define mkdirat sandbox_mkdirat
#define linkat sandbox_linkat
#define renameat(...) sandbox_renameat2(__VA_ARGS__, 0)
#define renameat2 sandbox_renameat2
#define glob(pattern, ...) (strstr(pattern, "..") ? GLOB_NOMATCH : glob(pattern, __VA_ARGS__))

// The programs cope when these fail. Without mappings, the sanitizer sees the bounds of every file.
#define mmap(...) (errno = ENOMEM, MAP_FAILED)
#define opendir(path) (errno = EACCES, (DIR *)NULL)
#define dlopen(...) NULL
#define posix_spawnp(...) ENOENT
#define pthread_create(...) EAGAIN

// With one thread, all variables can lie in two sections that the sandbox restores.
#define _Thread_local // NOLINT(bugprone-reserved-identifier)
#pragma clang section data = "program_data" bss = "program_zeros"
