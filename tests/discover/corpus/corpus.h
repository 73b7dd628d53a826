/* Small functions whose inputs and outputs are known. The comment above each gives the answer, in
 * the form that ../answers.py describes. */
#ifndef CORPUS_H
#define CORPUS_H

struct point {
    double x, y;
};

struct box {
    struct point low, high;
    int label;
};

struct cell {
    int count;
    struct point pts[4];
    double area;
};

struct material {
    double density;
    double heat;
};

struct zone {
    const struct material *material;
    double volume;
    double *mass;
};

struct series {
    int length;
    double *values;
};

struct layer {
    double depth;
    double speed;
    struct layer *next;
};

enum shape_kind {
    CIRCLE,
    RECTANGLE
};

struct shape {
    enum shape_kind kind;
    union {
        double radius;
        struct point sides;
    } as;
};

struct switches {
    unsigned doubled : 1;
    unsigned power : 3;
    double base;
};

struct settings {
    double gain;
    double unused;
    double last;
};

extern double gravity, total, field[3];
extern struct settings settings;
extern _Thread_local double thread_scale;

/* values.c */
double scalars(double x, double y);
float mixed_types(signed char small, unsigned short middle, long large, float real, _Bool flag);
double unused_parameter(double x, double ignored);
double many_parameters(double a, double b, double c, double d, double e, double f, double g,
                       double h, double i, int j, int k, int l, int m, int n, int o, int p);
void polar(double x, double y, double *radius, double *angle);
void accumulate(double *sum, const double *term);
double by_value(struct point p);
struct point returns_pair(double angle);
struct box returns_large(struct point centre, double half);
double nested_fields(const struct box *box);
void cell_area(struct cell *cell);
void through_pointers(const struct zone *zone);
double pointer_to_pointer(double **handle);
double bit_fields(const struct switches *switches);
double old_style();
double with_macros(struct point *p, double limit);

/* flow.c */
void written_then_read(double x, double *out);
void written_on_one_path(double x, double *out);
void written_on_both_paths(double x, double *out);
int early_return(double x, double *root);
void switch_all_cases(int mode, double x, double *out);
void jumps_over(double x, double *first, double *second);
void do_while(double x, double *out);
void short_circuit(double x, double *out, int *flag);
void local_alias(struct box *box, double x);
void either_alias(int which, double *left, double *right);
double recursive(double x, int depth);
void mutually_recursive(int depth, double *value);
void across_files(const struct point *p, double *length);
void copies_struct(const struct point *from, struct point *to);
double local_buffer(double x);

/* shapes.c */
double constant_loop(const double *v);
void matrix_vector(double m[3][3], const double v[3], double out[3]);
double variable_loop(int n, const double *v);
void scale_in_place(int n, double factor, double *v);
double pointer_walk(const double *v, int n);
double some_elements(const double *v);
void split_roles(double *state);
double strided(int n, const double *v);
double flat_matrix(const double *m);
double length_in_struct(const struct series *series);
double array_of_structs(const struct point *points, int n);
void library_memory(const double *from, double *to, double *zeros);
double library_maths(double x, int *exponent, double *whole);
double optional_input(double x, const double *offset);
double optional_output(double x, double *slope);
double tagged_union(const struct shape *shape);
double list_walk(const struct layer *top);

/* storage.c */
double reads_global(double mass);
void updates_global(double x);
double global_fields(double x);
void global_array(double x);
double reads_thread_local(double x);
double constant_table(int index, double x);
double never_written(double x);
double reads_file_static(double x);
void set_calibration(double value);
double scratch_memory(double x);
double cached(double x);
double running_mean(double x);

/* hazards.c */
double prints(double x);
double prints_in_callee(double x);
double draws_random(double x);
double reads_clock(double x);
double reads_environment(double x);
double keeps_allocation(double x);
double frees_allocation(double x);
double takes_lock(double x);
double may_exit(double x);
double calls_pointer(double (*function)(double), double x);
double calls_missing(double x);
double has_assembly(double x);
double casts_integer(unsigned long address);
double until_sentinel(const double *v);

/* callees.c */
double norm(const struct point *p);
void store(double *place, double value);
void report(double x);

/* driver.c, which the analysis is not shown */
double missing(double x);

#endif
