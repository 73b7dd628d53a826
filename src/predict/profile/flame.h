/* The page of a profile: an interactive flame graph and the ranking, in one file. */
#ifndef PHASM_PREDICT_PROFILE_FLAME_H
#define PHASM_PREDICT_PROFILE_FLAME_H

#include "predict/profile/ranking.h"

/* For the caller to free. Null when out of memory. */
char *flame_page(struct arena *arena, const struct ranking *ranking, const char *title);

extern const unsigned char flame_style[];
extern const unsigned char flame_script[];

#endif
