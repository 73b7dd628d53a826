/* Keeps libtorch's calls to BLAS and LAPACK away from the host's routines of the same names, which
 * may take 64-bit integers, or do only what the host needs of them. */
#ifndef PHASM_BACKEND_OWN_BLAS_H
#define PHASM_BACKEND_OWN_BLAS_H

/* For a plugin that dlopen has just loaded with RTLD_NOW, and that has not computed yet. Libraries
 * that were there before it are left alone. */
void own_blas_bind(void *plugin);

#endif
