#include "shapes.h"

int next_of(global const int* row, int i) {
    return row[i + STEP];  //! kernel-out-of-bounds.read in | index 16
}
