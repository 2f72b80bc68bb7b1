"""Draws a random sample of findings that stays mostly the same when the findings change a little.

Each finding's place in the draw depends only on the seed and its identity, and the sample is the first few.
"""

import numpy as np
from numpy.typing import NDArray

from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices

Hashes = NDArray[np.uint64]


def places_in_draw(identities: Hashes, seed: int) -> Hashes:
    """Returns a hash of the seed and each identity. Two identities never share one."""
    places: Hashes = identities ^ np.uint64(int(sha256(str(seed).encode())[:16], 16))
    # SplitMix64's finaliser, since a hash from hashlib for each of a million findings would take a second.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        places ^= places >> np.uint64(shift)
        places *= np.uint64(factor)
    return places


def first_in_draw(places: Hashes, size: int) -> Indices:
    """Returns the positions of the first `size` distinct places, in the order of the draw. It sorts only those."""
    taken = size
    while taken < len(places):
        early = np.flatnonzero(places <= np.partition(places, taken - 1)[taken - 1])
        firsts = np.unique(places[early], return_index=True)[1]
        if len(firsts) >= size:
            return early[firsts[:size]]
        taken *= 4
    return np.unique(places, return_index=True)[1][:size]
