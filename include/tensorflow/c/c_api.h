/* Lets a program that was written for libtensorflow compile unchanged. */
#ifndef HEADRACE_TENSORFLOW_C_C_API_H
#define HEADRACE_TENSORFLOW_C_C_API_H

#include "headrace/c_api.h"

#endif
