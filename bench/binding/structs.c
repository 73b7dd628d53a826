/* Gathers and scatters an array of 64 structs, beside the loops that one would write by hand. */
#include "common/timing.h"
#include "optics/plan.h"
#include "parts.h"

enum {
    PARTICLES = 64
};

struct particle {
    double x, y, z;
    float charge;
    int id; /* not bound */
    double energy;
};

struct row {
    double x[PARTICLES], y[PARTICLES], z[PARTICLES];
    float charge[PARTICLES];
    double new_x[PARTICLES], new_y[PARTICLES], new_z[PARTICLES], energy[PARTICLES];
    uint32_t aliasing;
};

struct job {
    struct particle particles[PARTICLES];
    struct row row;
    struct site site;
    int faults;
};

__attribute__((noinline)) static void gather_by_hand(const struct particle *restrict particles,
                                                     struct row *restrict row) {
    for (int i = 0; i < PARTICLES; i++) {
        row->x[i] = particles[i].x;
        row->y[i] = particles[i].y;
        row->z[i] = particles[i].z;
        row->charge[i] = particles[i].charge;
    }
}

__attribute__((noinline)) static void scatter_by_hand(struct particle *restrict particles,
                                                      const struct row *restrict row) {
    for (int i = 0; i < PARTICLES; i++) {
        particles[i].x = row->new_x[i];
        particles[i].y = row->new_y[i];
        particles[i].z = row->new_z[i];
        particles[i].energy = row->energy[i];
    }
}

static void by_hand(void *context, size_t calls) {
    struct job *job = context;
    for (size_t i = 0; i < calls; i++) {
        gather_by_hand(job->particles, &job->row);
        scatter_by_hand(job->particles, &job->row);
    }
}

static void by_plan(void *context, size_t calls) {
    struct job *job = context;
    const void *const pointers[] = {job->particles};
    for (size_t i = 0; i < calls; i++) {
        job->faults += site_aim(&job->site, pointers) ||
                       site_gather(&job->site, SIDE_IN, (char *)&job->row) ||
                       site_scatter(&job->site, (char *)&job->row);
    }
}

static struct binding *bind_particles(struct error *error) {
    phasm_builder *b = phasm_builder_new("particles");
    PHASM_CURSOR(struct particle)
    each = PHASM_ARRAY(PHASM_LOCAL(b, struct particle, "p"), PARTICLES);
    PHASM_PRIMITIVE(PHASM_FIELD(each, x), "x", PHASM_INOUT);
    PHASM_PRIMITIVE(PHASM_FIELD(each, y), "y", PHASM_INOUT);
    PHASM_PRIMITIVE(PHASM_FIELD(each, z), "z", PHASM_INOUT);
    PHASM_PRIMITIVE(PHASM_FIELD(each, charge), "charge", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(each, energy), "energy", PHASM_OUT);
    return binding_finish(b, error);
}

static bool agree(const struct job *a, const struct job *b) {
    bool same = a->faults + b->faults == 0;
    for (int i = 0; i < PARTICLES; i++) {
        same &= a->row.z[i] == b->row.z[i] && a->row.charge[i] == b->row.charge[i] &&
                a->particles[i].energy == b->particles[i].energy;
    }
    return same;
}

bool measure_structs(void) {
    static struct job jobs[2];
    for (int i = 0; i < 2 * PARTICLES; i++) {
        int k = i / 2;
        jobs[i % 2].particles[k].charge = (float)k;
        jobs[i % 2].row.new_z[k] = k + 1;
        jobs[i % 2].row.energy[k] = k + 2;
    }
    struct error error;
    struct binding *binding = bind_particles(&error);
    struct plan *plan = binding ? plan_compile(binding, &error) : NULL;
    bool ready = plan && site_init(&jobs[0].site, plan);
    if (ready) {
        struct timing_entry entries[] = {{.run = by_plan, .context = &jobs[0]},
                                         {.run = by_hand, .context = &jobs[1]}};
        timing_compare(entries, 2, 2);
        print_row("gather and scatter of 64 structs", entries[0].nanoseconds, "loops by hand",
                  entries[1].nanoseconds, "ns", 2);
        site_release(&jobs[0].site);
    }
    plan_discard(plan);
    binding_free(binding);
    return ready && agree(&jobs[0], &jobs[1]);
}
