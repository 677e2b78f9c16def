#pragma once

#define RIGHT_OF(row, i) (row)[(i) + REACH]
#define TWICE(x) (2 * (x))

int left_of(global const int* row, int i) {
    return row[i - REACH];  //! kernel-out-of-bounds.read in | index -1
}
