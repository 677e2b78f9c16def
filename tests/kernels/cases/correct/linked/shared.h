#ifndef SHARED_H
#define SHARED_H

typedef struct Span {
    int begin, end;
} Span;

int ends_of(global const int* row, Span span);

static inline int stepped(global const int* row, int i) { return row[i + STEP]; }

#endif
