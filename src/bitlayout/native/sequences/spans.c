/* Bytes and text of varying size. The twin of compiler/charsets.py. */
#include "records/values.h"
#include "walking.h"

static const uint8_t NULS[4];

Py_ssize_t find_aligned(Bytes data, Bytes wanted, int unit)
{
    for (Py_ssize_t at = 0, last = data.size - wanted.size; at <= last; at += unit) {
        if (unit == 1) {
            const uint8_t *first = memchr(data.data + at, wanted.data[0], last - at + 1);
            if (!first)
                break;
            at = first - data.data;
        }
        if (wanted.size == 1 || (data.data[at] == wanted.data[0] && !memcmp(data.data + at, wanted.data, wanted.size)))
            return at;
    }
    return -1;
}

static Bytes unpadded(const Span *span, Bytes text)
{
    int unit = span->unit;
    Py_ssize_t nul = span->ends_at_nul ? find_aligned(text, (Bytes){NULS, unit}, unit) : -1;
    Py_ssize_t size = nul < 0 ? text.size : nul, odd = size % unit;
    if (odd && memcmp(text.data + size - odd, NULS, odd))
        return text;
    for (size -= odd; size; size -= unit) {
        const uint8_t *last = text.data + size - unit;
        if (memcmp(last, NULS, unit) && memcmp(last, span->filler.data, unit))
            break;
    }
    return (Bytes){text.data, size};
}

Bytes span_bytes(const Walk *walk, const Part *part)
{
    const Span *span = &part->node->span;
    Bytes bytes = {walk->buffer.data + (part->start >> 3), (Py_ssize_t)((part->end - part->start) >> 3) - span->terminator.size};
    return span->filler.data ? unpadded(span, bytes) : bytes;
}

static int is_utf8(Bytes text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (const uint8_t *byte = text.data, *end = byte + text.size; byte < end;) {
        uint32_t point = *byte++;
        if (point < 0x80)
            continue;
        int more = 1 + (point >= 0xE0) + (point >= 0xF0);
        if (point < 0xC0 || point >= 0xF8 || end - byte < more)
            return 0;
        point &= 0x3Fu >> more;
        for (int i = 0; i < more; i++) {
            if ((*byte & 0xC0) != 0x80)
                return 0;
            point = point << 6 | (*byte++ & 0x3F);
        }
        if (point < least[more] || point > 0x10FFFF || (point & 0x1FF800) == 0xD800)
            return 0;
    }
    return 1;
}

/* Each high surrogate must come just before a low one, and no other low one may come. */
static int is_utf16(Bytes text, int is_little)
{
    int wants_low = 0;
    for (Py_ssize_t i = is_little; i < text.size; i += 2) {
        if (wants_low != ((text.data[i] & 0xFC) == 0xDC))
            return 0;
        wants_low = (text.data[i] & 0xFC) == 0xD8;
    }
    return !wants_low && text.size % 2 == 0;
}

Checked check_charset(const Span *span, Bytes data)
{
    if (span->charset == UTF8)
        return is_utf8(data) ? RULES_HOLD : RULE_BROKEN;
    if (span->charset == UTF16_LITTLE || span->charset == UTF16_BIG)
        return is_utf16(data, span->charset == UTF16_LITTLE) ? RULES_HOLD : RULE_BROKEN;
    if (span->charset != OTHER_CHARSET)
        return RULES_HOLD;
    for (Py_ssize_t i = 0; i < data.size; i++)
        if (!span->plain_bytes[data.data[i]])
            return RULES_NEED_PYTHON;
    return data.size % span->unit ? RULES_NEED_PYTHON : RULES_HOLD;
}

PyObject *decode_span(const Span *span, Bytes data)
{
    const char *chars = (const char *)data.data;
    int order = span->charset == UTF16_LITTLE ? -1 : 1;
    switch (span->charset) {
    case NOT_TEXT:
        return PyBytes_FromStringAndSize(chars, data.size);
    case LENIENT_UTF8:
        return decode_utf8(data.data, data.size);
    case UTF8:
        return PyUnicode_DecodeUTF8(chars, data.size, "strict");
    case OTHER_CHARSET:
        return PyUnicode_Decode(chars, data.size, span->charset_name, "strict");
    default:
        return PyUnicode_DecodeUTF16(chars, data.size, "strict", &order);
    }
}
