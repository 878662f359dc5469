"""The exact search for top-scoring pairs (EvoTSP paper, section 2).

    delta(a, b) = | P(a > b | in the class) - P(a > b | outside it) |

`pair_deltas` is that formula. The rest of the file is a shortcut that rules out most pairs unscored.
A pair (up, down) claims that `up` is above `down` in the class and below it outside. A sample with the
opposite order is a miss, and delta <= 1 - share of misses in the class - share of misses outside. So a screen
counts misses on ranks that are rounded to a byte, which can hide a miss but never invent one. It gives up on
a tile of pairs once all have too many misses to matter, and only the few that pass are scored exactly.
"""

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


class Side(NamedTuple):
    """The samples in the class, or those outside it. Every array has one row per gene."""

    ranks: NDArray[np.float32]
    total: NDArray  # of the ranks, with a gap at the gene's mean
    share: NDArray  # of the samples in which the gene is measured
    price: NDArray[np.uint16]  # of a miss, as a share of those samples
    reach: NDArray  # the share of samples in which it is above some other gene


class Layout(NamedTuple):
    inside: Side
    outside: Side
    shifts: NDArray  # mean rank in the class less that outside, times both sizes, which keeps it exact
    by_level: NDArray  # the genes from the lowest up; tiles follow this order, so their genes miss alike
    ups: NDArray[np.int8]  # the bytes, by gene, stage and sample; the stages in the class come first
    tiles: NDArray[np.int8]  # the same by tile and stage, with TILE lanes for each sample
    tile_reach: NDArray  # the greatest reach outside the class in each tile


def lay_out(ranks: NDArray, in_class: NDArray) -> Layout:
    """Round and rearrange the ranks. Bytes are negated in the class, so a miss is always up > down."""
    members, others = np.flatnonzero(in_class), np.flatnonzero(~in_class)
    n_inside, n_outside = ceil(len(members) / STAGE), ceil(len(others) / STAGE)
    ups = np.full((ranks.shape[1], (n_inside + n_outside) * STAGE), GAP, np.int8)
    bottoms, scale = np.fmin.reduce(ranks, axis=1), 2 * TOP / np.fmax.reduce(ranks, axis=None)
    inside = _side(ranks, members, bottoms, scale, -1, ups[:, : n_inside * STAGE])
    outside = _side(ranks, others, bottoms, scale, 1, ups[:, n_inside * STAGE :])
    shifts = inside.total * len(others) - outside.total * len(members)
    by_level = np.argsort(inside.total * len(others) + outside.total * len(members))
    tiles = _tiles(ups, by_level).reshape(-1, n_inside + n_outside, STAGE * TILE)
    tile_reach = np.maximum.reduceat(outside.reach[by_level], range(0, len(ups), TILE))
    return Layout(inside, outside, shifts, by_level, ups.reshape(len(ups), -1, STAGE), tiles, tile_reach)


@kernel
def _side(ranks: NDArray, samples: NDArray, bottoms: NDArray, scale: float, sign: int, ups: NDArray) -> Side:
    n_genes, size = ranks.shape[1], len(samples)
    by_gene, price = np.empty((n_genes, size), np.float32), np.empty(n_genes, np.uint16)
    totals, share, reach = np.empty(n_genes), np.empty(n_genes), np.empty(n_genes)
    for gene in range(n_genes):
        total, n_measured, n_above = 0.0, 0, 0
        for at, sample in enumerate(samples):
            by_gene[gene, at] = rank = ranks[sample, gene]
            if not np.isnan(rank):
                ups[gene, at] = sign * (int(rank * scale) - TOP)
                total += rank
                n_measured += 1
                n_above += rank > bottoms[sample]
        totals[gene] = total if n_measured == size else total / n_measured * size
        share[gene], price[gene], reach[gene] = n_measured / size, WHOLE_CLASS // n_measured, n_above / size
    return Side(by_gene, totals, share, price, reach)


@kernel
def _tiles(ups: NDArray, by_level: NDArray) -> NDArray[np.int8]:
    tiles = np.empty((ceil(len(ups) / TILE), ups.shape[1], TILE), np.int8)
    for place in range(len(tiles) * TILE):
        gene = by_level[min(place, len(ups) - 1)]  # the last gene fills the last tile
        for sample in range(ups.shape[1]):
            byte = ups[gene, sample]
            tiles[place // TILE, sample, place % TILE] = TOP if byte == GAP else byte  # a gap never misses
    return tiles


@kernel
def best_partners(layout: Layout, floor: float, places: slice, deltas: NDArray, partners: NDArray) -> None:
    """List the best partners of the genes `by_level[places]` as `up`, of those with a delta from `floor`."""
    inside, outside, shifts, by_level, _, tiles, tile_reaches = layout
    misses, fresh = np.empty(TILE, np.uint16), np.empty(TILE, np.uint8)
    for first in range(0, len(by_level), TILE):
        tile, downs = tiles[first // TILE], by_level[first : first + TILE]
        tile_reach = tile_reaches[first // TILE]
        for place in range(places.start, places.stop):
            up = by_level[place]
            needed = max(floor, deltas[up, -1]) - 1e-9  # an equal delta may still win on the tie-break
            # A tie is no miss, so genes that are mostly zero counts would all pass the screen together.
            if max(inside.reach[up], tile_reach) < needed:
                continue
            # Gaps tighten the bound: it shrinks by the share of samples in which `up` is measured.
            allowed = int((1 - needed / min(inside.share[up], outside.share[up])) * WHOLE_CLASS)
            if not _screen(layout, up, tile, place < first + TILE // 2, allowed, misses, fresh):
                continue
            for lane in range(len(downs)):
                down = downs[lane]
                if misses[lane] <= allowed and max(inside.reach[up], outside.reach[down]) >= needed:
                    delta = max(pair_deltas(inside.ranks, outside.ranks, up, down))
                    if delta >= needed and down != up:
                        _insert(deltas[up], partners[up], shifts, up, down, delta)


@kernel(forceinline=True)
def _screen(
    layout: Layout, up: int, tile: NDArray, is_low: bool, allowed: int, misses: NDArray, fresh: NDArray
) -> bool:
    """Add up a gene's shares of misses against a tile, and say whether any pair stays within `allowed`."""
    n_inside = ceil(layout.inside.ranks.shape[1] / STAGE)
    stage = 0 if is_low else n_inside  # a gene below the tile misses most in the class, so start there
    for lane in range(TILE):
        misses[lane] = 0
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


@kernel(forceinline=True)
def _insert(deltas: NDArray, partners: NDArray, shifts: NDArray, up: int, down: int, delta: float) -> None:
    """Put a partner in its place in a gene's list, which is sorted by delta, tie-break and position."""
    score = (delta, abs(shifts[up] - shifts[down]), -down)
    for place in range(len(deltas) - 1, -1, -1):
        rival = partners[place]
        if score < (deltas[place], abs(shifts[up] - shifts[rival]), -rival):
            return
        if place + 1 < len(deltas):
            deltas[place + 1], partners[place + 1] = deltas[place], rival
        deltas[place], partners[place] = delta, down
