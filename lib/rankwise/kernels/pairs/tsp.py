"""The exact search for top-scoring pairs (EvoTSP paper, section 2).

    delta(a, b) = | P(a > b | in the class) - P(a > b | outside it) |

`pair_deltas` is that formula. The rest of the file is a shortcut that rules out most pairs unscored.
A pair (up, down) claims that `up` is above `down` in the class and below it outside. A sample with the
opposite order is a miss, and delta <= 1 - share of misses in the class - share of misses outside. So a screen
counts misses on ranks that are rounded to a byte, which can hide a miss but never invent one. It gives up on
a tile of pairs once all have too many misses to matter, and only the few that pass are scored exactly.
"""

from heapq import heappushpop
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel

TILE = 256  # genes that the screen compares with one gene at a time
STAGE = 16  # samples of one class between two chances to give up
WHOLE_CLASS = 30_000  # a share of 1 in the screen's 16-bit counts
TOP, GAP = 127, -128  # bytes run from -TOP to TOP; GAP also pads a class's last stage


@kernel(forceinline=True)
def pair_deltas(inside: NDArray, outside: NDArray, up: int, down: int) -> tuple[float, float]:
    """The deltas of "up > down means the class" and "down > up means the other", which only ties set apart.

    With gaps, frequencies are taken where both genes are measured, and delta shrinks by the smaller of the
    two classes' measured shares.
    """
    above_in, below_in, seen_in = _compare(inside[up], inside[down])
    above_out, below_out, seen_out = _compare(outside[up], outside[down])
    scale = max(seen_in * outside.shape[1], seen_out * inside.shape[1], 1)
    straight = above_in * seen_out - above_out * seen_in
    flipped = below_out * seen_in - below_in * seen_out
    return straight / scale, flipped / scale


@kernel(forceinline=True)
def _compare(one: NDArray, other: NDArray) -> tuple:
    above = below = seen = np.int32(0)
    for sample in range(len(one)):
        difference = one[sample] - other[sample]
        above = np.int32(above + (difference > 0))
        below = np.int32(below + (difference < 0))
        seen = np.int32(seen + (not np.isnan(difference)))
    return above, below, seen


def rank_shifts(ranks: NDArray, in_class: NDArray) -> NDArray:
    """Each gene's mean rank in the class less that outside. It is scaled so that equal shifts are exact."""
    inside, outside = ranks[in_class], ranks[~in_class]
    shifts = np.nanmean(inside, axis=0, dtype=float) - np.nanmean(outside, axis=0, dtype=float)
    return np.round(shifts * len(inside) * len(outside), 4)


class Side(NamedTuple):
    """The samples in the class, or those outside it. Every array has one row per gene."""

    ranks: NDArray[np.float32]
    share: NDArray  # of the samples in which the gene is measured
    reach: NDArray  # the share of samples in which it is above some other gene
    price: NDArray[np.uint16]  # of a miss, as a share of the measured samples


class Layout(NamedTuple):
    """A study with its genes sorted by their mean rank, so that the genes of a tile miss alike."""

    genes: NDArray  # their places in the study
    shifts: NDArray
    ups: NDArray[np.int8]  # the bytes, by gene, stage and sample; the stages in the class come first
    tiles: NDArray[np.int8]  # the same by tile and stage, with TILE lanes for each sample
    inside: Side
    outside: Side


def lay_out(ranks: NDArray, in_class: NDArray) -> Layout:
    """Round and rearrange the ranks. Bytes are negated in the class, so a miss is always up > down."""
    genes, sides, parts = np.argsort(np.nanmean(ranks, axis=0)), [], []
    raised, scale = ranks > np.fmin.reduce(ranks, axis=1, keepdims=True), 2 * TOP / np.nanmax(ranks)
    for members, sign in ((in_class, -1), (~in_class, 1)):
        by_gene = ranks[members].T[genes]
        measured = np.isfinite(by_gene).sum(axis=1)
        price = (WHOLE_CLASS // measured).astype(np.uint16)
        sides.append(Side(by_gene, measured / members.sum(), raised[members].mean(axis=0)[genes], price))
        rounded = np.nan_to_num(sign * (by_gene * scale - TOP), copy=False, nan=GAP).astype(np.int8)
        parts.append(np.pad(rounded, [(0, 0), (0, -members.sum() % STAGE)], constant_values=GAP))
    ups = np.hstack(parts).reshape(len(genes), -1, STAGE)
    # A gap is the lowest byte in `ups` and the highest in `tiles`, so it never misses.
    lanes = np.resize(np.where(ups == GAP, TOP, ups), (ceil(len(genes) / TILE), TILE, ups.shape[1], STAGE))
    tiles = lanes.transpose(0, 2, 3, 1).reshape(len(lanes), -1, STAGE * TILE)
    return Layout(genes, rank_shifts(ranks, in_class)[genes], ups, tiles, *sides)


@kernel
def best_partners(layout: Layout, ups: slice, count: int, floor: float) -> NDArray:
    """The `count` best pairs of each of the genes `ups`, among those with a delta of at least `floor`.

    A row has a pair's delta, its tie-break and the negated places of up and down, so the greater row is the
    better pair. Its last number is the first of the `pair_deltas` less the second.
    """
    genes, shifts, _, tiles, inside, outside = layout
    heaps = [[(floor, -1.0, 0.0, 0.0, 0.0)] * count for _ in genes[ups]]
    misses, fresh = np.empty(TILE, np.uint16), np.empty(TILE, np.uint8)
    for first in range(0, len(genes), TILE):
        tile, tile_reach = tiles[first // TILE], outside.reach[first : first + TILE].max()
        for up, heap in enumerate(heaps, ups.start):
            needed = heap[0][0] - 1e-9  # an equal delta may still win on the tie-break
            # A tie is no miss, so genes that are mostly zero counts would all pass the screen together.
            if max(inside.reach[up], tile_reach) < needed:
                continue
            # Gaps tighten the bound: it shrinks by the share of samples in which `up` is measured.
            allowed = int((1 - needed / min(inside.share[up], outside.share[up])) * WHOLE_CLASS)
            if not _screen(layout, up, tile, up < first + TILE // 2, allowed, misses, fresh):
                continue
            for down, missed in enumerate(misses[: len(genes) - first], first):
                if missed <= allowed and down != up and max(inside.reach[up], outside.reach[down]) >= needed:
                    straight, flipped = pair_deltas(inside.ranks, outside.ranks, up, down)
                    delta, tie_break = max(straight, flipped), abs(shifts[up] - shifts[down])
                    if delta >= needed:
                        heappushpop(
                            heap, (delta, tie_break, -1.0 * genes[up], -1.0 * genes[down], straight - flipped)
                        )
    pairs = np.array(heaps).reshape(-1, 5)
    return pairs[pairs[:, 1] >= 0]


@kernel(forceinline=True)
def _screen(
    layout: Layout, up: int, tile: NDArray, is_low: bool, allowed: int, misses: NDArray, fresh: NDArray
) -> bool:
    """Add up a gene's shares of misses against a tile, and say whether any pair stays within `allowed`."""
    n_inside = ceil(layout.inside.ranks.shape[1] / STAGE)
    stage = 0 if is_low else n_inside  # a gene below the tile misses most in the class, so start there
    misses[:] = 0
    for _ in range(len(tile)):
        bytes_up, others = layout.ups[up, stage], tile[stage]
        for lane in range(TILE):
            count = np.uint8(0)  # numba widens sums unless told not to, and then fewer fit in a vector
            for sample in range(STAGE):
                count = np.uint8(count + (bytes_up[sample] > others[sample * TILE + lane]))
            fresh[lane] = count
        price = layout.inside.price[up] if stage < n_inside else layout.outside.price[up]
        fewest = np.uint16(0xFFFF)
        for lane in range(TILE):
            misses[lane] += price * fresh[lane]
            fewest = min(fewest, misses[lane])
        if fewest > allowed:
            return False
        stage = stage + 1 if stage + 1 < len(tile) else 0
    return True
