#include "program/plan.h"

const char *const plan_intents[] = {"", "in", "out", "in-out"};
const char *const plan_conventions[] = {"value", "status", "pointers"};
const char *const plan_options[] = {"header", "include-path", "define"};
