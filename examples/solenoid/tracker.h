/* Tracks a charged particle through a solenoid. This code knows nothing of phasm. */
#ifndef PHASM_EXAMPLES_TRACKER_H
#define PHASM_EXAMPLES_TRACKER_H

/* The particle goes from the plane z = -TRACK_HALF_LENGTH to z = +TRACK_HALF_LENGTH, in metres. */
#define TRACK_HALF_LENGTH 1.0

/* A circular winding around the z axis. */
struct coil {
    double z;       /* m */
    double radius;  /* m */
    double current; /* ampere-turns */
};

struct magnet {
    int coil_count;
    const struct coil *coils;
};

/* In tesla. */
struct field {
    double x, y, z;
};

struct particle {
    double position[2];          /* x and y, in m */
    double slope[2];             /* dx/dz and dy/dz */
    double charge_over_momentum; /* e per GeV/c */
};

/* `stray` is a uniform field to add, or null. */
void track_original(const struct magnet *magnet, const struct field *stray,
                    struct particle *particle);

#endif
