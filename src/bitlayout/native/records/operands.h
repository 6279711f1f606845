/* The fields of a fixed record, as an expression reads them. The twin of engines/operands.py. No GIL. */
#ifndef BITLAYOUT_OPERANDS_H
#define BITLAYOUT_OPERANDS_H

#include "plan.h"

/* The value of an INTEGER, from its raw bits after to_binary. */
HOT Integer integer_value(const Field *field, uint64_t binary)
{
    uint64_t number = integer_of(&field->integer, binary);
    return field->integer.negative ? of_signed((int64_t)number) : of_unsigned(number);
}

HOT int is_a_number(const Field *field) { return field->coding.width && field->kind < BYTES; }

/* One element of a field that is_a_number. */
Evaluated number_operand(const Field *field, uint64_t raw, Measure measure, Value *value);
/* `path` goes on from the field, which is present. The image needs to hold only the field's words. */
Evaluated field_operand(const Field *field, const uint64_t *image, Measure measure, Path path, Value *value);

/* A rule of `requires` holds if it is true, or reads what is absent. */
HOT Checked check_requirement(const Term *term, Scope *scope)
{
    Integer verdict;
    Evaluated evaluated = evaluate_integer(term, scope, &verdict);
    if (evaluated == HAS_VALUE)
        return is_zero(verdict) ? RULE_BROKEN : RULES_HOLD;
    return evaluated == IS_ABSENT ? RULES_HOLD : evaluated == NO_VALUE ? RULE_BROKEN : RULES_NEED_PYTHON;
}

/* The layout's own `requires`. */
Checked check_requires(const Engine *engine, const uint64_t *image);

#endif
