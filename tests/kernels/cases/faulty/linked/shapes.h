int next_of(global const int* row, int i);

static inline int previous_of(global const int* row, int i) {
    return row[i - 1];  //! kernel-out-of-bounds.read in | index -1
}
