/* streaming.py in C99. An export copies those paragraphs that it needs, and renames each `mt_`. */

static double mt_divided(double a, double b) { return b != 0 ? a / b : NAN; }

/* A compiler must not fuse a product with a later sum, which would round differently. */
static double mt_times(double a, double b) { volatile double product = a * b; return product; }

/* Times are compared in whole microseconds. */
static double mt_ticks(double seconds) { return rint(mt_times(seconds, 1e6)); }

/* A number that is never rounded, so that a running sum cannot drift. Digit 90 counts units, the
   base is 2 to the 24th, and each digit has its own sign. */
struct mt_exact { int_least32_t digit[184]; };

static struct mt_exact mt_exactly(double value) {
    struct mt_exact exact = {{0}};
    int exponent, at;
    frexp(value, &exponent);
    at = (exponent + 24 * 90) / 24;
    for (value = ldexp(value, 24 * (90 - at)); value != 0; at--) {
        exact.digit[at] = (int_least32_t)value;
        value = ldexp(value - exact.digit[at], 24);
    }
    return exact;
}

/* sum += sign * a * b */
static void mt_add(struct mt_exact *sum, int sign, struct mt_exact a, struct mt_exact b) {
    int_least64_t carry = 0;
    int low = 0, high = 183;
    while (low < high && !a.digit[low]) low++;
    while (low < high && !a.digit[high]) high--;
    for (int at = 0; at < 184; at++) {
        carry += sum->digit[at];
        for (int i = low, j = at + 90 - low; i <= high && j >= 0; i++, j--) {
            if (j < 184) carry += (int_least64_t)sign * a.digit[i] * b.digit[j];
        }
        sum->digit[at] = (int_least32_t)(carry % 0x1000000);
        carry /= 0x1000000;
    }
}

/* The nearest double, or NAN if it is too large. Digits below the first four only break a tie. */
static double mt_rounded(struct mt_exact exact) {
    int_least32_t *digit = exact.digit;
    int top = 183, borrow = 0, sign;
    double value, tie = 0;
    while (top > 3 && !digit[top]) top--;
    sign = digit[top] < 0 ? -1 : 1;
    for (int at = 0; at <= top; at++) {
        digit[at] = sign * digit[at] - borrow;
        if ((borrow = digit[at] < 0)) digit[at] += 0x1000000;
    }
    while (top > 3 && !digit[top]) top--;
    for (int at = 0; at < top - 3; at++) if (digit[at]) tie = 0.5;
    value = ldexp(ldexp(digit[top], 24) + digit[top - 1], 48);
    value += ldexp(digit[top - 2], 24) + digit[top - 3] + tie;
    value = ldexp(value, 24 * (top - 3 - 90));
    return isinf(value) ? NAN : sign * value;
}

/* What a mean and a standard deviation are made from. */
struct mt_moments { long long count, infinite; struct mt_exact sum, squares; };

/* Add a value (sign 1), or take it away (sign -1). */
static void mt_include(struct mt_moments *moments, int sign, double value) {
    if (!moments || isnan(value)) return;
    moments->count += sign;
    if (isinf(value)) { moments->infinite += sign; return; }
    mt_add(&moments->sum, sign, mt_exactly(value), mt_exactly(1));
    mt_add(&moments->squares, sign, mt_exactly(value), mt_exactly(value));
}

enum mt_summary { mt_any, mt_max, mt_min, mt_sum, mt_mean, mt_sd, mt_until, mt_since, mt_earliest, mt_latest };

/* A step, or a stretch of them. Its value is NAN if there is none. In until and since, the value
   is the hold. */
struct mt_item { double at, value, goal; };

static struct mt_item mt_merge(enum mt_summary how, struct mt_item early, struct mt_item late) {
    if (isnan(early.value)) return late;
    if (isnan(late.value)) return early;
    if (how == mt_any || how == mt_max) early.value = fmax(early.value, late.value);
    if (how == mt_until) early.goal = early.goal || (early.value && late.goal);
    if (how == mt_since) early.goal = late.goal || (late.value && early.goal);
    if (how == mt_min || how == mt_until || how == mt_since) early.value = fmin(early.value, late.value);
    if (how == mt_sum) early.value += late.value;
    if (how == mt_latest) early.value = late.value;
    return early;
}

static double mt_result(enum mt_summary how, struct mt_item all, struct mt_moments *moments, double empty) {
    if (isnan(all.value)) return empty;
    if (moments && moments->infinite) return NAN;
    if (moments) {
        struct mt_exact spread = {{0}};
        double count = (double)moments->count;
        if (how == mt_mean) return mt_rounded(moments->sum) / count;
        mt_add(&spread, 1, mt_exactly(count), moments->squares);
        mt_add(&spread, -1, moments->sum, moments->sum);
        return sqrt(mt_rounded(spread) / (count * count));
    }
    return how == mt_until || how == mt_since ? all.goal : all.value;
}

/* Whether a condition held lately depends only on when it last did. */
struct mt_lately { int held; double lasts_until; };

static double mt_once(struct mt_lately *lately, double first, double now, double holds) {
    if (holds != 0) lately->held = 1, lately->lasts_until = now - first;
    return lately->held && now <= lately->lasts_until;
}

/* Places in a ring of items. From `oldest` to `turned`, each is merged with the later ones there;
   those from `turned` to `entered` are merged in `newer`; the rest are too recent for the window. */
struct mt_window { long long oldest, turned, entered, end; struct mt_item newer; };

/* Take in an item, and give a summary of those from `first` to `last` by the clock. */
static double mt_slide(struct mt_window *w, struct mt_item *ring, long size, struct mt_moments *moments,
                       enum mt_summary how, double first, double last, double empty,
                       struct mt_item item, int *overflow) {
    struct mt_item all = {0, NAN, 0};
    if (w->end - (isinf(first) ? w->entered : w->oldest) == size) *overflow = 1;
    else if (!isnan(item.value)) ring[w->end++ % size] = item;
    for (; w->entered < w->end && ring[w->entered % size].at <= item.at + last; w->entered++) {
        w->newer = mt_merge(how, w->turned < w->entered ? w->newer : all, ring[w->entered % size]);
        mt_include(moments, 1, ring[w->entered % size].value);
    }
    while (w->oldest < w->entered && ring[w->oldest % size].at < item.at + first) {
        if (w->oldest == w->turned) {
            for (long long at = (w->turned = w->entered) - 1; at > w->oldest; at--) {
                ring[(at - 1) % size] = mt_merge(how, ring[(at - 1) % size], ring[at % size]);
            }
        }
        mt_include(moments, -1, ring[w->oldest++ % size].value);
    }
    if (w->oldest < w->turned) all = ring[w->oldest % size];
    return mt_result(how, w->turned < w->entered ? mt_merge(how, all, w->newer) : all, moments, empty);
}

/* In a whole series, the first step that is at least so many steps, or ticks, after `now`. */
static long mt_edge(const struct row *x, long steps, long now, double distance, double (*clock)(const struct row *)) {
    long at = now;
    if (!clock || isinf(distance)) return (long)fmin(fmax(now + distance, 0), steps);
    while (at > 0 && clock(x + at - 1) >= clock(x + now) + distance) at--;
    while (at < steps && clock(x + at) < clock(x + now) + distance) at++;
    return at;
}

/* At the first step, an attribute has the value that is given anywhere in the series. */
static double mt_attribute(const struct row *x, long steps, long now, double (*cell)(const struct row *)) {
    if (now == 0) while (now + 1 < steps && isnan(cell(x + now))) now++;
    return cell(x + now);
}
