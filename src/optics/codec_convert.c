/* Relates the features of two codecs that were fitted to different rows. */
#include "optics/codec_parts.h"

#include <string.h>

static bool same_array(const struct codec *a, const struct codec *b, size_t array) {
    return a->counts[array] == b->counts[array] &&
           memcmp(a->arrays[array], b->arrays[array], a->counts[array] * sizeof(int64_t)) == 0;
}

bool codec_same_layout(const struct codec *a, const struct codec *b) {
    return codec_features(a, SIDE_IN) == codec_features(b, SIDE_IN) &&
           codec_features(a, SIDE_OUT) == codec_features(b, SIDE_OUT) &&
           same_array(a, b, ARRAY_CATEGORY_COUNTS) && same_array(a, b, ARRAY_CATEGORIES);
}

bool codec_convert(const struct codec *from, const struct codec *to, enum side side, size_t feature,
                   struct conversion *conversion) {
    const struct codec_side *own = &from->sides[side];
    if (side == SIDE_IN && from->aliasing_count > 1 &&
        feature >= own->features - from->aliasing_count) {
        *conversion = (struct conversion){1, 0};
        return true;
    }
    double *const *source = own->statistics;
    double *const *target = to->sides[side].statistics;
    double scale = target[SCALE][feature];
    if (scale == 0) {
        *conversion = (struct conversion){0, 0};
        return true;
    }
    double center = source[CENTER][feature];
    if (source[SCALE][feature] == 0) {
        center = compressed(expanded(center, source[LOG][feature]), target[LOG][feature]);
    } else if (source[LOG][feature] != target[LOG][feature]) {
        return false;
    }
    *conversion = (struct conversion){source[SCALE][feature] / scale,
                                      (center - target[CENTER][feature]) / scale};
    return true;
}
