/* Loops as old codes write them. The answers are as in the corpus. */
#include "idioms.h"

#include <stddef.h>
#include <string.h>

/* in: n x[]; out: y[]; shape: x[]=n y[]=n */
void counts_down(size_t n, const double *x, double *y) {
    while (n--) {
        *y++ = 2 * *x++;
    }
}

/* in: n x[]; out: y[]; shape: x[]=n y[]=n */
void unsigned_backwards(size_t n, const double *x, double *y) {
    for (size_t i = n; i > 0; i--) {
        y[i - 1] = x[i - 1];
    }
}

/* in: n x[]; out: return; shape: x[]=n */
double until_equal(int n, const double *x) {
    double sum = 0;
    for (const double *end = x + n; x != end; x++) {
        sum += *x;
    }
    return sum;
}

/* in: n x[]; out: y[]; shape: x[]=n y[]=n */
void running_sum(int n, const double *x, double *y) {
    y[0] = x[0];
    for (int i = 1; i < n; i++) {
        y[i] = y[i - 1] + x[i];
    }
}

/* in: n x[1..]; out: y[1..]; shape: x[1..]=n y[1..]=n */
void from_one(int n, const double *x, double *y) {
    for (int i = 1; i <= n; i++) {
        y[i] = x[i];
    }
}

/* in: *n x[]; out: y[]; shape: x[]=*n y[]=*n */
void translated_from_fortran(const int *n, const double *x, double *y) {
    int i = 1;
    --x;
    --y;
    goto test;
body:
    y[i] = x[i];
    ++i;
test:
    if (i <= *n) {
        goto body;
    }
}

/* in: n x[]; out: y[]; shape: x[]=n y[]=n */
void tests_last(int n, const double *x, double *y) {
    int i = 0;
    do {
        y[i] = x[i];
    } while (++i < n);
}

#define FROM_HERE(i, n) for (; (i) < (n); (i)++)

/* in: n x[]; out: y[]; shape: x[]=n y[]=n */
void empty_clauses(int n, const double *x, double *y) {
    int i = 0;
    FROM_HERE(i, n) {
        y[i] = 0;
    }
    for (i = 0;; i++) {
        if (i >= n) {
            break;
        }
        y[i] += x[i];
    }
}

/* in: n x[]; both: y[]; shape: y[]=n */
void leaves_early(int n, const double *x, double *y) {
    for (int i = 0; i < n; i++) {
        if (x[i] < 0) {
            break;
        }
        y[i] = x[i];
    }
}

/* in: n x[]; both: y[]; shape: y[]=n */
void skips_some(int n, const double *x, double *y) {
    for (int i = 0; i < n; i++) {
        if (x[i] < 0) {
            continue;
        }
        y[i] = x[i];
    }
}

/* in: n x; both: *last */
void may_not_run(int n, double x, double *last) {
    for (int i = 0; i < n; i++) {
        *last = x * i;
    }
}

/* in: x; out: y[] *last; shape: y[]=1000 */
void runs_long(double x, double *y, double *last) {
    for (int i = 0; i < 1000; i++) {
        *last = y[i] = x * i;
    }
}

/* in: m n a[][] x[]; out: y[]; shape: a[][]=m,n x[]=n y[]=m */
void flat_product(int m, int n, const double *a, const double *x, double *y) {
    for (int i = 0; i < m; i++) {
        y[i] = 0;
        for (int j = 0; j < n; j++) {
            y[i] += a[i * n + j] * x[j];
        }
    }
}

/* in: m n lda; out: a[][]; shape: a[][]=n,m */
void leading_dimension(int m, int n, double *a, int lda) {
    a -= 1 + lda;
    for (int j = 1; j <= n; j++) {
        for (int i = 1; i <= m; i++) {
            a[i + j * lda] = i == j;
        }
    }
}

/* in: n incx x[]; out: return; shape: x[]=n */
double with_increment(int n, const double *x, int incx) {
    double sum = 0;
    for (int i = 0, at = 0; i < n; i++, at += incx) {
        sum += x[at];
    }
    return sum;
}

/* in: n xyz[][]; out: r[]; shape: xyz[][]=n,3 r[]=n */
void coordinates(int n, const double *xyz, double *r) {
    for (int i = 0; i < n; i++) {
        r[i] = xyz[3 * i] + xyz[3 * i + 1] + xyz[3 * i + 2];
    }
}

/* in: n z[]; out: z[1..]; shape: z[]=n z[1..]=n */
void takes_turns(int n, double *z) {
    for (int i = 0; i < n; i++) {
        z[2 * i + 1] = z[2 * i];
    }
}

/* in: n m a[][]; out: return; shape: a[][]=n,m */
double variable_rows(int n, int m, const double a[n][m]) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            sum += a[i][j];
        }
    }
    return sum;
}

/* in: n m rows[][]; out: return; shape: rows[][]=n,m */
double row_pointers(int n, int m, double **rows) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            sum += rows[i][j];
        }
    }
    return sum;
}

/* in: n x[]; out: return; shape: x[]=n */
double all_pairs(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            sum += x[i] * x[j];
        }
    }
    return sum;
}

/* in: n x[]; out: return; shape: x[]=n */
double largest(int n, const double *x) {
    int best = 0;
    for (int i = 1; i < n; i++) {
        best = x[i] > x[best] ? i : best;
    }
    return x[best];
}

/* in: n xs[] ys[] x; out: return; shape: xs[]=n ys[]=n */
double bisects(int n, const double *xs, const double *ys, double x) {
    int low = 0;
    int high = n - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (xs[middle] > x) {
            high = middle;
        } else {
            low = middle;
        }
    }
    return ys[low] + ys[high];
}

/* in: n x[]; out: return; shape: x[]=n */
double guarded_by_length(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i < 8; i++) {
        if (i < n) {
            sum += x[i];
        }
    }
    return sum;
}

/* in: n x[]; out: return; shape: x[]=n */
double clamped(int n, const double *x) {
    double sum = 0;
    n = n > 20 ? 20 : n;
    for (int i = 0; i < n; i++) {
        sum += x[i];
    }
    return sum;
}

/* in: n k x[]; out: return; shape: x[]=n */
double checked_index(int n, int k, const double *x) {
    return k < 0 || k >= n ? 0 : x[k];
}

/* in: k x[]; out: return; unknown: extent */
double unchecked_index(int k, const double *x) {
    return x[k];
}

/* in: n x[]; both: d[]; unknown: extent; shape: x[]=n */
void differences(int n, const double *x, double *d) {
    for (int i = 0; i < n - 1; i++) {
        d[i] = x[i + 1] - x[i];
    }
}

/* in: n index[] x[]; out: return; unknown: extent; shape: index[]=n x[]=? */
double gathers(int n, const int *index, const double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += x[index[i]];
    }
    return sum;
}

/* in: n x[]; out: y[] z[]; shape: x[]=n y[]=n z[]=n */
void copies_bytes(int n, const double *x, double *y, double *z) {
    if (n <= 0) {
        return;
    }
    memcpy(y, x, n * sizeof *x);
    memset(z, 0, sizeof *z * n);
}

/* in: x; out: m[][]; shape: m[][]=5,8 */
void flattens(double x, double m[5][8]) {
    double *all = &m[0][0];
    for (int i = 0; i < 40; i++) {
        all[i] = x;
    }
}

/* in: n x[]; out: return; shape: x[]=n */
double recursive_sum(int n, const double *x) {
    return n == 0 ? 0 : x[0] + recursive_sum(n - 1, x + 1);
}

/* in: n x; both: y[]; out: return; shape: y[]=4 */
double wraps_around(unsigned n, double x, double y[4]) {
    for (unsigned i = n - 1; i < n; i--) {
        y[i % 4] = x;
    }
    return x;
}

/* in: n x[]; both: y[]; unknown: extent; shape: x[]=n y[]=? */
void halves(int n, const double *x, double *y) {
    const int half = n / 2;
    for (int i = 0; i < half; i++) {
        y[i] = x[i] + x[n - 1 - i];
    }
}

/* in: n m x[] h[]; out: return; unknown: extent; shape: x[]=? h[]=m */
double shorter_of_two(int n, int m, const double *x, const double *h) {
    double sum = 0;
    for (int i = 0; i < m; i++) {
        sum += i < n ? x[i] * h[i] : h[i];
    }
    return sum;
}

/* in: n width x[] old[]; out: y[]; unknown: extent; shape: x[]=? old[]=? y[]=n */
void before_the_start(int n, int width, const double *x, const double old[1], double *y) {
    for (int i = 0; i < n; i++) {
        y[i] = x[i] - x[i - width] + old[i] + old[i + 1];
    }
}

/* in: n lower[][] upper[][]; out: return; unknown: extent; shape: lower[][]=n,? upper[][]=n,n */
double ragged_rows(int n, double **lower, double **upper) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            sum += lower[i][j] + upper[j][i];
        }
    }
    return sum;
}

/* in: n m[][]; out: return; shape: m[][]=4,4 */
double from_first_row(int n, double m[4][4]) {
    return until_equal(n * n, m[0]);
}

/* in: k x; both: *below; out: return */
double one_test_of_range(int k, double x, double *below) {
    if ((unsigned)k >= 10 && k < 0) {
        *below = x;
    }
    return x;
}

/* in: x; both: *n; out: y[]; unknown: unbindable */
void resets_length(int *n, double x, double *y) {
    for (int i = 0; i < *n; i++) {
        y[i] = x;
    }
    *n = 0;
}
