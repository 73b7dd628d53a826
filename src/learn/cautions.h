/* Tells the user, before training, of what in the rows will make a model mean less than it seems
 * to. */
#ifndef PHASM_LEARN_CAUTIONS_H
#define PHASM_LEARN_CAUTIONS_H

#include "learn/examiner.h"

/* The codec was fitted to these rows. */
void cautions_log(const struct binding *binding, const struct codec *codec,
                  const struct row_list *rows);

/* Names the outputs whose default tolerance is much wider in `codec` than in the earlier model. */
void cautions_log_widening(const struct binding *binding, const struct model *earlier,
                           const struct codec *codec);

#endif
