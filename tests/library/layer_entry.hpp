// What the layers of the library's tests share. layer_entry.cpp has their entry points.
#pragma once

#include <CL/cl_layer.h>

/// Each layer defines this. It gets the functions of what lies beneath it, and gives its own.
const cl_icd_dispatch& layer_over(const cl_icd_dispatch& beneath);
