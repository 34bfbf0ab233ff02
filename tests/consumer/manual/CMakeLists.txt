# The context that the manual's CMake blocks assume: a project with a main.c.
cmake_minimum_required(VERSION 3.22)
project(manual C)
include(block.cmake)
