/* Globals, statics and thread-locals. */
#include "corpus.h"

#include <math.h>

double gravity = 9.81, total, field[3];
struct settings settings;
_Thread_local double thread_scale;

/* in: mass gravity; out: return */
double reads_global(double mass) {
    return mass * gravity;
}

/* in: x; both: total */
void updates_global(double x) {
    total += x;
}

/* in: x settings.gain; out: settings.last return */
double global_fields(double x) {
    settings.last = settings.gain * x;
    return settings.last + 1;
}

/* in: x; out: field[]; shape: field[]=3 */
void global_array(double x) {
    for (int i = 0; i < 3; i++) {
        field[i] = x * (i + 1);
    }
}

/* in: x thread_scale; out: return */
double reads_thread_local(double x) {
    return x * thread_scale;
}

static const double weights[4] = {0.1, 0.2, 0.3, 0.4};

/* in: index x; out: return; constant: weights[] */
double constant_table(int index, double x) {
    return weights[index & 3] * x;
}

/* in: x; out: return; constant: never_written::terms[] */
double never_written(double x) {
    static double terms[3] = {1.5, -0.5, 0.25};
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        sum = sum * x + terms[i];
    }
    return sum;
}

static double calibration = 1;

void set_calibration(double value) {
    calibration = value;
}

/* in: x calibration; out: return */
double reads_file_static(double x) {
    return x * calibration;
}

/* in: x; out: return; scratch: scratch_memory::powers[] */
double scratch_memory(double x) {
    static double powers[8];
    for (int i = 0; i < 8; i++) {
        powers[i] = pow(x, i);
    }
    double sum = 0;
    for (int i = 0; i < 8; i++) {
        sum += powers[i] / (i + 1);
    }
    return sum;
}

/* in: x; out: return; cache: cached::last_x cached::last_result */
double cached(double x) {
    static double last_x = 0, last_result = 1;
    if (x != last_x) {
        last_x = x;
        last_result = exp(x);
    }
    return last_result;
}

/* in: x; both: running_mean::sum running_mean::count; out: return */
double running_mean(double x) {
    static double sum;
    static int count;
    sum += x;
    return sum / ++count;
}
