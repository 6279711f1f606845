/* Works out a term exactly, or says that it can't. */
#include "terms.h"

#define MOST_SHIFT 4096

/* Unless it has a value, return why not. */
#define NEED(evaluation) \
    do { \
        Evaluated evaluated_ = (evaluation); \
        if (UNLIKELY(evaluated_ != HAS_VALUE)) \
            return evaluated_; \
    } while (0)

HOT Evaluated as_bool(Value *value, int is_true) { return as_integer(value, of_unsigned(is_true != 0)); }

/* For a value that is no integer, where one is needed. */
HOT Evaluated no_integer(const Value *value) { return value->kind == A_LINEAR ? WAITING : UNSURE; }

Evaluated evaluate_integer(const Term *term, Scope *scope, Integer *number)
{
    Value value;
    NEED(evaluate(term, scope, &value));
    if (value.kind != AN_INTEGER)
        return no_integer(&value);
    *number = value.integer;
    return HAS_VALUE;
}

Evaluated evaluate_keys(const Term *term, Scope *scope, Key *keys)
{
    Path path = term->reading.path;
    const Term *index = term->operands;
    for (Py_ssize_t i = 0; i < path.count; i++) {
        Integer number;
        keys[i] = path.keys[i];
        if (keys[i].name)
            continue;
        NEED(evaluate_integer(index++, scope, &number));
        keys[i].index = fits_int64(number) ? (int64_t)number.low : -1;
    }
    return HAS_VALUE;
}

static Evaluated read_indexed(const Term *term, Scope *scope, Value *value)
{
    Key keys[MOST_KEYS];
    NEED(evaluate_keys(term, scope, keys));
    return scope->look_up(scope, term, (Path){keys, term->reading.path.count}, value);
}

HOT int holds(Operator comparison, int order)
{
    /* A bit for each of less, equal and greater, in the order of the operators. */
    static const uint8_t orders[] = {2, 5, 1, 3, 4, 6};
    return orders[comparison - EQUAL] >> (order + 1) & 1;
}

HOT Evaluated of_integers(Operator operator, Integer left, Integer right, Value *value)
{
    Integer whole, remainder;
    switch (operator) {
    case ADD:
        return as_integer(value, sum(left, right));
    case SUBTRACT:
        return as_integer(value, difference(left, right));
    case MULTIPLY:
        return as_integer(value, product(left, right));
    case DIVIDE:
    case MODULO:
        if (is_zero(right))
            return NO_VALUE;
        whole = quotient(left, right, &remainder);
        return as_integer(value, operator == DIVIDE ? whole : remainder);
    case SHIFT_LEFT:
    case SHIFT_RIGHT:
        if (right.high || right.low > MOST_SHIFT)
            return NO_VALUE;
        return as_integer(value, operator == SHIFT_LEFT ? shifted_left(left, right.low) : shifted_right(left, right.low));
    case BIT_AND:
        return as_integer(value, (Integer){left.low & right.low, left.high & right.high});
    case BIT_OR:
        return as_integer(value, (Integer){left.low | right.low, left.high | right.high});
    case BIT_XOR:
        return as_integer(value, (Integer){left.low ^ right.low, left.high ^ right.high});
    case LEAST:
    case MOST:
        return as_integer(value, (compared(left, right) < 0) == (operator == LEAST) ? left : right);
    default:
        return as_bool(value, holds(operator, compared(left, right)));
    }
}

HOT Integer factor_of(const Value *value) { return value->kind == A_LINEAR ? value->factor : of_unsigned(0); }

static Evaluated as_linear(Value *value, Integer constant, Integer factor)
{
    NEED(as_integer(value, constant));
    value->kind = is_zero(factor) ? AN_INTEGER : A_LINEAR;
    value->factor = factor;
    return has_overflowed(factor) ? UNSURE : HAS_VALUE;
}

/* The result goes in `left`. */
static Evaluated of_linears(Operator operator, Value *left, const Value *right)
{
    if (left->kind > A_LINEAR || right->kind > A_LINEAR)
        return UNSURE;
    Integer one = left->integer, other = right->integer;
    if (operator == ADD)
        return as_linear(left, sum(one, other), sum(factor_of(left), factor_of(right)));
    if (operator == SUBTRACT)
        return as_linear(left, difference(one, other), difference(factor_of(left), factor_of(right)));
    if (operator == MULTIPLY && left->kind != right->kind)
        return as_linear(left, product(one, other),
                         left->kind == A_LINEAR ? product(left->factor, other) : product(one, right->factor));
    if (operator == SHIFT_LEFT && right->kind == AN_INTEGER)
        return other.high || other.low >= 64
                   ? UNSURE
                   : as_linear(left, shifted_left(one, other.low), shifted_left(left->factor, other.low));
    return WAITING;
}

/* False for an integer that a double may not hold. */
static int as_real(const Value *value, double *real)
{
    if (value->kind != AN_INTEGER)
        return *real = value->real, value->kind == A_FLOAT;
    Integer size = absolute(value->integer);
    *real = value->integer.high ? -(double)size.low : (double)size.low;
    return !size.high && size.low <= (uint64_t)1 << 53;
}

/* No float here is a NaN. */
int order_of(const Value *left, const Value *right)
{
    double one, other;
    if (left->kind == AN_INTEGER && right->kind == AN_INTEGER)
        return compared(left->integer, right->integer);
    if (left->kind < SOME_BYTES || right->kind < SOME_BYTES)
        return as_real(left, &one) && as_real(right, &other) ? (one > other) - (one < other) : 2;
    Py_ssize_t shared = Py_MIN(left->bytes.size, right->bytes.size);
    int order = shared ? memcmp(left->bytes.data, right->bytes.data, shared) : 0;
    if (!order)
        return (left->bytes.size > shared) - (right->bytes.size > shared);
    return order < 0 ? -1 : 1;
}

static Evaluated of_others(Operator operator, Value *left, const Value *right)
{
    if (left->kind == A_LINEAR || right->kind == A_LINEAR)
        return of_linears(operator, left, right);
    int order = operator >= EQUAL ? order_of(left, right) : 2;
    /* Bytes that are no UTF-8 read as surrogates, which sort elsewhere. */
    if (order == 2 || (operator > UNEQUAL && left->kind == SOME_TEXT && !(is_ascii(left->bytes) && is_ascii(right->bytes))))
        return UNSURE;
    return as_bool(left, holds(operator, order));
}

static Evaluated binary(const Term *term, Scope *scope, Value *value)
{
    Value found;
    const Value *right = &term->operands[1].constant.value;
    NEED(evaluate(term->operands, scope, value));
    if (term->operands[1].operator != CONSTANT) {
        NEED(evaluate(term->operands + 1, scope, &found));
        right = &found;
    }
    if (LIKELY(value->kind == AN_INTEGER && right->kind == AN_INTEGER))
        return of_integers(term->operator, value->integer, right->integer, value);
    return of_others(term->operator, value, right);
}

static Evaluated unary(const Term *term, Scope *scope, Value *value)
{
    NEED(evaluate(term->operands, scope, value));
    if (value->kind > A_LINEAR)
        return UNSURE;
    Integer number = value->integer;
    if (term->operator == NEGATE || term->operator == INVERT)
        return as_linear(value, difference(of_signed(-(term->operator == INVERT)), number), negated(factor_of(value)));
    if (value->kind == A_LINEAR)
        return WAITING;
    if (term->operator == POPCOUNT)
        return number.high ? NO_VALUE : as_integer(value, of_unsigned(ones_in(number.low)));
    return term->operator == NOT ? as_bool(value, is_zero(number)) : as_integer(value, absolute(number));
}

static Evaluated among(const Term *term, Scope *scope, Value *value)
{
    NEED(evaluate(term->operands, scope, value));
    if (value->kind == A_LINEAR)
        return WAITING;
    int last = term->operator == BETWEEN;
    for (const Term *member = term->operands + 1; member < term->operands + term->count; member += 1 + last) {
        int low = order_of(value, &member->constant.value), high = last ? order_of(value, &member[1].constant.value) : low;
        if (low == 2 || high == 2)
            return UNSURE;
        if (low >= 0 && high <= 0)
            return as_bool(value, 1);
    }
    return as_bool(value, 0);
}

static Evaluated selected(const Term *term, Scope *scope, Value *value)
{
    Evaluated evaluated = evaluate(term->operands, scope, value);
    return evaluated == IS_ABSENT ? as_bool(value, 0) : evaluated;
}

/* The first operand says which of the others is needed, if any. */
static Evaluated branching(const Term *term, Scope *scope, Value *value)
{
    NEED(evaluate(term->operands, scope, value));
    if (value->kind != AN_INTEGER)
        return no_integer(value);
    int is_false = is_zero(value->integer);
    if (term->operator == CONDITIONAL)
        return evaluate(term->operands + 1 + is_false, scope, value);
    return is_false == (term->operator == AND) ? HAS_VALUE : evaluate(term->operands + 1, scope, value);
}

static Evaluated constant(const Term *term, Scope *Py_UNUSED(scope), Value *value)
{
    memcpy(value, &term->constant.value, offsetof(Value, room));
    return HAS_VALUE;
}

Evaluated evaluate(const Term *term, Scope *scope, Value *value)
{
    /* Each case is a call of its own, so that a plain reading pays for no other's stack. */
    static Evaluated (*const evaluators[])(const Term *, Scope *, Value *) = {
        [CONSTANT] = constant, [READING] = read_indexed, [NEGATE] = unary, [INVERT] = unary, [NOT] = unary,
        [ABSOLUTE] = unary, [POPCOUNT] = unary, [SELECTED] = selected, [AND] = branching, [OR] = branching,
        [CONDITIONAL] = branching, [AMONG] = among, [BETWEEN] = among};
    Operator operator = term->operator;
    int64_t number;
    if (term->bits.width && scope->read_bits(scope, &term->bits, &number))
        return as_integer(value, of_signed(number));
    if (READING <= operator && operator <= ASK_REMAINING && !term->count)
        return scope->look_up(scope, term, term->reading.path, value);
    if (ADD <= operator && operator <= AT_LEAST)
        return binary(term, scope, value);
    return operator == IN_PYTHON ? UNSURE : evaluators[operator](term, scope, value);
}
