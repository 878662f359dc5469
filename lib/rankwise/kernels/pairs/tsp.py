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
def _compare(one: NDArray, other: NDArray) -> tuple[int, int, int]:
    above = below = seen = 0
    for sample in range(len(one)):
        difference = one[sample] - other[sample]
        above += difference > 0
        below += difference < 0
        seen += not np.isnan(difference)
    return above, below, seen


class Side(NamedTuple):
    """The samples in the class, or those outside it. Every array has one row per gene."""

    ranks: NDArray[np.float32]
    rounded: NDArray[np.int8]  # the bytes, padded to whole stages
    mean: NDArray
    share: NDArray  # of the samples in which the gene is measured
    reach: NDArray  # the share of samples in which it is above some other gene
    price: NDArray[np.uint16]  # of a miss, as a share of the measured samples


class Layout(NamedTuple):
    inside: Side
    outside: Side
    shifts: NDArray  # the mean rank in the class less that outside, times both sizes, which makes it exact
    by_level: NDArray  # the genes from the lowest up; tiles follow this order, so their genes miss alike
    ups: NDArray[np.int8]  # the bytes, by gene, stage and sample; the stages in the class come first
    tiles: NDArray[np.int8]  # the same by tile and stage, with TILE lanes for each sample


def lay_out(ranks: NDArray, in_class: NDArray) -> Layout:
    """Round and rearrange the ranks. Bytes are negated in the class, so a miss is always up > down."""
    scale, n_genes = 2 * TOP / np.nanmax(ranks), ranks.shape[1]
    inside, outside = _side(ranks[in_class], scale, -1), _side(ranks[~in_class], scale, 1)
    shifts = np.round((inside.mean - outside.mean) * in_class.sum() * np.sum(~in_class), 4)
    by_level, ups = np.argsort(inside.mean + outside.mean), np.hstack([inside.rounded, outside.rounded])
    lanes = ups[np.resize(by_level, (ceil(n_genes / TILE), TILE))]
    lanes[lanes == GAP] = TOP  # so a gap never misses, whichever gene has it
    tiles = lanes.swapaxes(1, 2).reshape(len(lanes), -1, STAGE * TILE)
    return Layout(inside, outside, shifts, by_level, ups.reshape(n_genes, -1, STAGE), tiles)


@kernel
def _side(ranks: NDArray, scale: float, sign: int) -> Side:
    size, n_genes = ranks.shape
    rounded = np.full((n_genes, ceil(size / STAGE) * STAGE), GAP, np.int8)
    total, measured, raised = np.zeros((3, n_genes))
    for sample, row in enumerate(ranks):
        least = np.nanmin(row)
        for gene, rank in enumerate(row):
            if not np.isnan(rank):
                rounded[gene, sample] = sign * (int(rank * scale) - TOP)
                total[gene] += rank
                measured[gene] += 1
                raised[gene] += rank > least
    price = (WHOLE_CLASS / measured).astype(np.uint16)
    return Side(ranks.T.copy(), rounded, total / measured, measured / size, raised / size, price)


@kernel
def best_partners(layout: Layout, places: slice, count: int, floor: float) -> NDArray:
    """The `count` best pairs of each of the genes `by_level[places]`, among those with a delta from `floor`.

    A row has a pair's delta, its tie-break, -up and -down, so the greater row is the better pair. Its last
    number is 1 for "up > down means the class", and 0 for "down > up means the other".
    """
    inside, outside, shifts, by_level, _, tiles = layout
    # The worst of a gene's pairs is first in its heap. A tie-break of -1 marks a place that is still empty.
    heaps = [[(floor, -1.0, 0.0, 0.0, 0.0)] * count for _ in by_level[places]]
    misses, fresh = np.empty(TILE, np.uint16), np.empty(TILE, np.uint8)
    for first in range(0, len(by_level), TILE):
        tile, downs = tiles[first // TILE], by_level[first : first + TILE]
        tile_reach = outside.reach[downs].max()
        for place, heap in enumerate(heaps, places.start):
            up, needed = by_level[place], heap[0][0] - 1e-9  # an equal delta may still win on the tie-break
            # A tie is no miss, so genes that are mostly zero counts would all pass the screen together.
            if max(inside.reach[up], tile_reach) < needed:
                continue
            # Gaps tighten the bound: it shrinks by the share of samples in which `up` is measured.
            allowed = int((1 - needed / min(inside.share[up], outside.share[up])) * WHOLE_CLASS)
            if not _screen(layout, up, tile, place < first + TILE // 2, allowed, misses, fresh):
                continue
            for lane, down in enumerate(downs):
                if misses[lane] <= allowed and down != up:
                    straight, flipped = pair_deltas(inside.ranks, outside.ranks, up, down)
                    delta, tie_break = max(straight, flipped), abs(shifts[up] - shifts[down])
                    votes = 1.0 if straight >= flipped else 0.0
                    heappushpop(heap, (delta, tie_break, -float(up), -float(down), votes))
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
