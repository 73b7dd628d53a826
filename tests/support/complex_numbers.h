/* complex.h with CMPLX, which glibc 2.36 defines only for gcc. */
#ifndef PHASM_TESTS_COMPLEX_NUMBERS_H
#define PHASM_TESTS_COMPLEX_NUMBERS_H

#include <complex.h>

#ifndef CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

#endif
