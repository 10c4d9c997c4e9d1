# CMake reads this as it configures llama.cpp: see the Makefile.
# llama-cpp-python insists on the library of llama.cpp's own programs, and never loads it.
set(LLAMA_BUILD_COMMON OFF)
