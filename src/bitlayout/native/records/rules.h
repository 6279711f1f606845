/* Whether a record keeps the compiler's rules, and making its checksums keep them. */
#ifndef BITLAYOUT_RULES_H
#define BITLAYOUT_RULES_H

#include "values.h"

/* With the GIL. DEFER if the record breaks a rule: Python finds out which, and words it. */
Outcome check_image(const Engine *engine, const uint64_t *image);

/* The rest need no GIL. A checksum's own rule is not among a field's, since sealing sees to it. */
Checked check_field(const Field *field, const uint64_t *image);
/* The image needs to hold only the words that the engine checks. */
Checked check_without_gil(const Engine *engine, const uint64_t *image);

/* seal.c. Whether each of this layout's own checksums is right. */
Checked check_checksums(const Engine *engine, const uint64_t *image);
/* Computes all checksums if `is_new`, else those over `taken`, and adds their bits to it. DEFER
 * if bits in `taken` make one wrong. */
Outcome seal(const Engine *engine, uint64_t *image, uint64_t *taken, int is_new);

#endif
