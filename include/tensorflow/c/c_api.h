/* Lets a program that was written for libtensorflow compile unchanged. */
#ifndef HEADRACE_TENSORFLOW_C_C_API_H_
#define HEADRACE_TENSORFLOW_C_C_API_H_

#include "headrace/c_api.h"

#endif
