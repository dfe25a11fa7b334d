"""The fixed parts of exported C."""

# The keywords of C and C++, and the macros that compilers and common headers spell in lower case.
RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
compl complex concept const constexpr continue default delete do double else enum errno explicit
export extern false float for friend goto i386 if imaginary inline int linux long math_errhandling
mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected
public register requires restrict return short signed sizeof static static_assert stderr stdin
stdout struct switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq"""

IS = """\
/* With `loosely`, the text may have capitals, and spaces around it. */
static int is(const char *text, const char *category, int loosely) {
    if (text == NULL || !loosely) return text != NULL && strcmp(text, category) == 0;
    while (*text == ' ') text++;
    for (; *category; text++, category++) {
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *category) return 0;
    }
    while (*text == ' ') text++;
    return *text == 0;
}"""

TYPES = """\
#include <stdint.h>

/* A column of categories is read as positions in `categories`. */
struct category { const char *text; int loosely; double number; };
/* low < value <= high or, with `from` above 0, whether the value is among listed[from..to). */
struct test { int column, if_missing; double low, high; long from, to; int if_listed; };
/* A place is a node's number, or -1 - n for outcome n. */
struct node { int_least32_t test, yes, no; };"""

WALK = """\
/* A category's position within categories[from..to); -1 if it is new, and NAN for a gap. */
static double position(const char *text, double number, long from, long to) {
    if (text == NULL && isnan(number)) return NAN;
    for (long at = from; at < to; at++) {
        const struct category *known = &categories[at];
        if (text ? is(text, known->text, known->loosely) : number == known->number) return at;
    }
    return -1;
}

static int holds(const struct test *test, const double *row) {
    double value = row[test->column];
    if (isnan(value)) return test->if_missing;
    if (!test->from) return test->low < value && value <= test->high;
    for (long at = test->from; at < test->to; at++) {
        if (listed[at] == value) return test->if_listed;
    }
    return !test->if_listed;
}

/* The number of the outcome that a row reaches from this place. */
static long descend(long place, const double *row) {
    while (place >= 0) {
        const struct node *node = &nodes[place];
        place = holds(&tests[node->test], row) ? node->yes : node->no;
    }
    return -1 - place;
}"""

AVERAGE = """\
    double total = 0;
    for (long member = 0; member < {members}; member++) {{
        total += outcomes[descend(roots[member], row)];
    }}
    return total / {members};"""

VOTE = """\
    double totals[{classes}] = {{0}}, divisor = 0;
    int best = 0;
    for (long member = 0; member < {members}; member++) {{
        const double *ballot = outcomes[descend(roots[member], row)];
        for (int at = 0; at < {classes}; at++) totals[at] += ballot[at];
    }}
    {divisor};
    for (int at = 0; at < {classes}; at++) {{
        totals[at] /= divisor;
        if (totals[at] > totals[best]) best = at;
    }}
    return classes[best];"""

BLEND = """\
    /* The row's own leaf, mixed with those reached by turning the other way further up. */
    long starts[{depth} + 1], depth = 0, place = roots[0];
    double total = 0, weights = 0;
    volatile double weight = 1, product; /* so that no compiler fuses a product with a sum */
    while (place >= 0) {{
        const struct node *node = &nodes[place];
        int yes = holds(&tests[node->test], row);
        starts[depth++] = yes ? node->no : node->yes;
        place = yes ? node->yes : node->no;
    }}
    starts[depth] = place;
    for (long height = 0; height <= depth && height <= {height}; height++) {{
        product = weight * outcomes[descend(starts[depth - height], row)];
        total += product;
        weights += weight;
        weight *= {decay!r};
    }}
    return total / weights;"""
