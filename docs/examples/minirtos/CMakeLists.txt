cmake_minimum_required(VERSION 3.21)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C ASM)

# A board's start-up code and linker script would make this an executable.
add_library(firmware STATIC main.c kernel.c port.S)
target_include_directories(firmware PRIVATE .)
target_compile_options(firmware PRIVATE -mcpu=cortex-m3 -mthumb -O2 -Wall)
