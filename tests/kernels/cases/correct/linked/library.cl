#include "shared.h"

static int weight(void) { return 1000; }

int ends_of(global const int* row, Span span) { return weight() * stepped(row, span.begin) + row[span.end]; }
