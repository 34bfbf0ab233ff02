/* Seeded random numbers, and conversion between any element type and long double complex.
 * Independent of the core library. */
#ifndef REBLAS_TESTS_NUMBERS_H
#define REBLAS_TESTS_NUMBERS_H

#include <complex.h>
#include <library_types.h>
#include <stdbool.h>
#include <stdint.h>

typedef long double complex number;

void seed_random(uint64_t seed);
int64_t get_random_between(int64_t first, int64_t last);
bool random_one_in(int denominator);
double get_random_real(void); /* in (-1, 1) */

number load_number(cudaDataType_t type, const void *element);
void store_number(cudaDataType_t type, void *element, number value);

/* Returns the machine epsilon of `type`, or 0 for an integer type. */
double get_epsilon(cudaDataType_t type);

/* Returns a power of two whose small multiples are subnormal in `type`. */
long double get_subnormal_scale(cudaDataType_t type);

#endif
