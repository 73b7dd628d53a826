/* All that phasm needs to know of ERFA, whose own header is in another package. */
int eraEpv00(double date1, double date2, double pvh[2][3], double pvb[2][3]);
