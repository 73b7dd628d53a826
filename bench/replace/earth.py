"""Usage: earth.py DATES SEED FILE

Saves the Earth's barycentric position and velocity at random times of 2023, as doubles. It has no
phasm in it.
"""

import sys

import erfa
import numpy as np

dates = np.random.default_rng(int(sys.argv[2])).uniform(59945, 60310, int(sys.argv[1]))
_, barycentric = erfa.epv00(2400000.5, dates)
barycentric.tofile(sys.argv[3])
