/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Valgrind has every program load a library of this name. The tracer needs nothing from it, so an
 * empty one keeps an installation free of links into Valgrind's folders. */
extern int phasm_tracer_preload;
