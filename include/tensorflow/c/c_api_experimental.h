/* Lets a program that was written for libtensorflow compile unchanged. */
#include "headrace/c_api.h"
#include "headrace/unimplemented.h"
