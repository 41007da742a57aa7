cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

include(../cmake/Hlslc.cmake)

hlslc_compile(tint.dxil SOURCE shaders/tint.hlsl PROFILE ps_6_0 INCLUDE_DIRECTORIES shaders/include)
hlslc_compile(tint.spv SOURCE shaders/tint.hlsl PROFILE ps_6_0 INCLUDE_DIRECTORIES shaders/include SPIRV DEFINES GAIN=2)
add_custom_target(shaders ALL DEPENDS tint.dxil tint.spv)
