/* Linked to a loader. Built as programs and as a plug-in. */
#define API(name) name
#include "work.h"

int run_work(void) { return work(); }

#ifndef PLUGIN
int main(void) { return run_work(); }
#endif
