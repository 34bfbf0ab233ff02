/* The library directories of NVIDIA's pip and conda packages. The audit module shares this code. */
#ifndef REBLAS_LOADER_PYTHON_DIRECTORIES_H
#define REBLAS_LOADER_PYTHON_DIRECTORIES_H

#include "loader/visitor.h"

/* Visits the directories of the running interpreter, and then those of the activated
 * environment. */
bool visit_python_directories(const struct directory_visitor *visitor);

#endif
