/* The flight of a ball through the air. This library knows nothing of phasm. */
#ifndef FLIGHT_H
#define FLIGHT_H

struct ball {
    double mass;     /* kg */
    double diameter; /* m */
    const char *maker;
};

struct launch {
    const struct ball *ball;
    double velocity[2]; /* along the ground and upwards, m/s */
    int serial_number;
};

struct landing {
    double distance; /* m */
    double seconds;
};

struct weather {
    double kelvin;
    double pascals;
    double tailwind; /* m/s */
    double humidity;
};

extern struct weather weather;

double air_density(double height);
double air_viscosity(void);
void accelerate(const struct ball *ball, const double state[4], double rate[4]);

/* Returns the speed at landing. */
double fly(const struct launch *launch, struct landing *landing);

#endif
