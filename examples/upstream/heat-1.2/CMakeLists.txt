cmake_minimum_required(VERSION 3.20)
project(heat DESCRIPTION "Solver of the heat equation" LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_executable(heat heat.cu)
set_target_properties(heat PROPERTIES CUDA_ARCHITECTURES "52;61")
target_link_libraries(heat CUDA::cudart)
