"""The exact search for the top-scoring pairs among all genes.

A pair (up, down) claims that `up` is above `down` in the class and below it outside. Its delta is at most
1 less its share of misses in the class, less its share of misses outside. So a screen counts misses on
ranks that are rounded to a byte, which can hide a miss but never invent one, and gives up on a tile of
pairs once they have too many to beat a delta that is known to be reached. The few that are left are scored
on the full ranks. Each gene keeps only its best partners, so memory is linear in the genes.
"""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from rankwise.kernels import kernel
from rankwise.runs import progress

TILE = 512  # genes that the screen compares with one gene at a time
STAGE = 16  # samples of one class between two chances to give up
GROUP = 16  # genes that meet a stage of a tile while it is in the fastest cache
FEW = 2  # pairs that are quicker to score than to screen further
WHOLE_CLASS = 30_000  # a share of 1 in the screen's 16-bit counts
OUTSIDE = 1 << 16  # samples outside the class are counted in the high half of an integer
COMPARISONS_A_CALL = 2_000_000_000


class Pairs(NamedTuple):
    """Rules "higher > lower", best first. `votes_in` says whether a rule that holds supports the class."""

    higher: NDArray[np.intp]
    lower: NDArray[np.intp]
    votes_in: NDArray[np.bool_]
    delta: NDArray[np.float64]


def rank_shifts(ranks: NDArray, in_class: NDArray) -> NDArray[np.float64]:
    """Each gene's mean rank in the class less its mean rank outside, times the two class sizes.

    The factor keeps equal shifts exactly equal. A pair's tie-break is the distance between its two shifts.
    """
    totals = []
    for members in (ranks[in_class], ranks[~in_class]):
        total = members.sum(axis=0, dtype=np.float64)
        if len(gappy := np.flatnonzero(np.isnan(total))):
            total[gappy] = np.nanmean(members[:, gappy], axis=0, dtype=np.float64) * len(members)
        totals.append(total)
    return totals[0] * (~in_class).sum() - totals[1] * in_class.sum()


def top_pairs(ranks: NDArray, in_class: NDArray, k: int, n_jobs: int | None = 1) -> Pairs:
    """The best pair, then the best that shares no gene with it, and so on to k pairs or the last genes."""
    n_samples, n_genes = ranks.shape
    shifts, slots = rank_shifts(ranks, in_class), _slots(in_class)
    # A chosen pair spoils at most two of any 2k - 1 disjoint pairs, or two of a gene's 2k - 1 best partners.
    spare, floor = 2 * k - 1, 0.0
    if (n_seeds := min(n_genes // 8, 128)) >= max(spare, 32):
        by_shift = np.argsort(shifts)
        seeds = np.concatenate([by_shift[:n_seeds], by_shift[-n_seeds:]])
        floor = top_pairs(ranks[:, seeds], in_class, spare).delta[-1]
    laid_out = _lay_out(np.ascontiguousarray(ranks), in_class, slots, 255 / np.fmax.reduce(ranks, axis=None))
    tally = np.where(in_class, 1, OUTSIDE).astype(np.int32)[slots] * (slots >= 0)
    deltas, partners = np.full((n_genes, spare), -1.0), np.zeros((n_genes, spare), np.int32)
    step = max(1, COMPARISONS_A_CALL // (n_genes * max(n_samples, 128)))
    calls = [
        (*laid_out, tally, shifts, floor, start, min(start + step, n_genes), deltas, partners)
        for start in range(0, n_genes, step)
    ]
    if len(calls) == 1:
        _scan(*calls[0])
    else:
        threads = Parallel(n_jobs, require="sharedmem", return_as="generator")
        list(progress(threads(delayed(_scan)(*call) for call in calls), "Searching pairs", len(calls)))

    up, place = np.nonzero(deltas >= 0)
    delta, (down, flipped) = deltas[up, place], np.divmod(partners[up, place], 2)
    waiting = np.lexsort((down, up, -np.abs(shifts[up] - shifts[down]), -delta))
    chosen: list[int] = []
    used = np.zeros(n_genes, bool)
    while len(waiting) and len(chosen) < k:
        chosen.append(best := waiting[0])
        used[[up[best], down[best]]] = True
        waiting = waiting[~(used[up[waiting]] | used[down[waiting]])]
    up, down, votes_in = up[chosen], down[chosen], flipped[chosen] == 0
    return Pairs(np.where(votes_in, up, down), np.where(votes_in, down, up), votes_in, delta[chosen])


def _slots(in_class: NDArray) -> NDArray[np.intp]:
    """The samples in stages of one class each, with the classes in turn; -1 pads a class's last stage."""
    stages: list[tuple[int, NDArray]] = []
    for members in (np.flatnonzero(in_class), np.flatnonzero(~in_class)):
        padded = np.concatenate([members, np.full(-len(members) % STAGE, -1)])
        stages += enumerate(padded.reshape(-1, STAGE))
    return np.concatenate([stage for _, stage in sorted(stages, key=lambda numbered: numbered[0])])


@kernel
def _lay_out(ranks: NDArray, in_class: NDArray, slots: NDArray, scale: float) -> tuple:
    """Ranks by gene, and their bytes: by gene for `up`, in tiles for `down`.

    Bytes are reversed outside the class, so a miss is always up < down. Gaps and padding never miss.
    """
    n_genes, n_tiles = ranks.shape[1], -(-ranks.shape[1] // TILE)
    by_gene = np.empty((n_genes, len(slots)), np.float32)
    ups = np.empty((n_genes, len(slots)), np.uint8)
    downs = _aligned(n_tiles * len(slots) * TILE).reshape(n_tiles, len(slots) // STAGE, STAGE * TILE)
    off_bottom = np.zeros((2, n_genes), np.int32)  # samples in which a gene is above some other, by class
    for sample in slots:
        if sample < 0:
            continue
        bottom, counts = np.float32(np.inf), off_bottom[0 if in_class[sample] else 1]
        for gene in range(n_genes):
            bottom = ranks[sample, gene] if ranks[sample, gene] < bottom else bottom
        for gene in range(n_genes):
            counts[gene] += not ranks[sample, gene] <= bottom
    for tile in range(n_tiles):
        for slot, sample in enumerate(slots):
            reverse = np.uint8(0 if in_class[sample] else 255)
            down = downs[tile, slot // STAGE, slot % STAGE * TILE :]
            down[:TILE] = 255
            for lane in range(min(TILE, n_genes - tile * TILE)):
                column = np.uint64(tile * TILE + lane)
                rank = ranks[sample, column] if sample >= 0 else np.float32(np.nan)
                level = np.uint8(rank * scale) ^ reverse
                by_gene[column, slot] = rank
                ups[column, slot] = level if rank == rank else 255
                down[lane] = level if rank == rank else 0
    return by_gene, ups, downs, off_bottom


@kernel
def _scan(
    by_gene: NDArray,
    ups: NDArray,
    downs: NDArray,
    off_bottom: NDArray,
    tally: NDArray,
    shifts: NDArray,
    floor: float,
    start: int,
    stop: int,
    deltas: NDArray,
    partners: NDArray,
) -> None:
    """Find the best partners, with a delta of at least `floor`, of the genes from `start` to `stop`."""
    total = 0
    for one in tally:
        total += one
    n_in, n_out = total % OUTSIDE, total // OUTSIDE
    prices = np.empty(downs.shape[1], np.uint16)  # of a miss, by stage
    for stage in range(len(prices)):
        prices[stage] = WHOLE_CLASS // (n_in if tally[stage * STAGE] == 1 else n_out)
    misses = _aligned(2 * GROUP * TILE).view(np.uint16).reshape(GROUP, TILE)
    allowed, n_alive, alive = np.empty(GROUP, np.uint16), np.empty(GROUP, np.uint16), _aligned(TILE)
    alive_by_eight = alive.view(np.uint64)
    for tile in range(len(downs)):
        for first in range(start, stop, GROUP):
            size = min(GROUP, stop - first)
            for at in range(size):
                allowed[at] = (1 - max(floor, deltas[first + at, -1])) * WHOLE_CLASS + 1
            _screen(ups[first : first + size], downs[tile], prices, allowed, misses, n_alive, alive)
            for at in range(size):
                if n_alive[at] == 0:
                    continue
                up, own, most = first + at, misses[at], allowed[at]
                for lane in range(TILE):
                    alive[lane] = own[lane] <= most
                for eight in range(TILE // 8):
                    if not alive_by_eight[eight]:
                        continue
                    for down in range(
                        tile * TILE + 8 * eight, min(tile * TILE + 8 * eight + 8, len(by_gene))
                    ):
                        if not alive[down % TILE] or down == up:
                            continue
                        needed = max(floor, deltas[up, -1])
                        # Genes that are mostly zero tie with each other, and a tie is never a miss.
                        if max(off_bottom[0, up] / n_in, off_bottom[1, down] / n_out) < needed - 1e-9:
                            continue
                        delta, flipped = _delta(by_gene, up, down, tally, n_in, n_out)
                        if delta >= needed:
                            _insert(deltas, partners, shifts, up, 2 * down + flipped, delta)


@kernel(_nrt=False)
def _screen(
    ups: NDArray,
    tile: NDArray,
    prices: NDArray,
    allowed: NDArray,
    misses: NDArray,
    n_alive: NDArray,
    fresh: NDArray,
) -> None:
    """Count the misses of a group of genes against a tile, until hardly a pair is within what is allowed."""
    for at in range(len(ups)):
        misses[at], n_alive[at] = 0, TILE
    for stage in range(len(tile)):
        others, price = tile[stage], prices[stage]
        for at in range(len(ups)):
            if n_alive[at] <= FEW:
                continue
            own, total, most, alive = ups[at, stage * STAGE :], misses[at], allowed[at], np.uint16(0)
            for lane in range(TILE):
                count = np.uint8(0)
                for slot in range(STAGE):
                    count = np.uint8(count + np.uint8(own[slot] < others[slot * TILE + lane]))
                fresh[lane] = count
            for lane in range(TILE):
                total[lane] = np.uint16(total[lane] + np.uint16(price * fresh[lane]))
                alive = np.uint16(alive + np.uint16(total[lane] <= most))
            n_alive[at] = alive


@kernel
def _aligned(size: int) -> NDArray[np.uint8]:
    """Bytes that start on a cache line, so that no vector straddles two."""
    room = np.empty(size + 63, np.uint8)
    skip = -np.int64(room.ctypes.data) % 64
    return room[skip : skip + size]


@kernel(_nrt=False)
def _delta(by_gene: NDArray, up: int, down: int, tally: NDArray, n_in: int, n_out: int) -> tuple[float, bool]:
    """The better of "up > down votes for the class" and, flipped, "down > up votes against it".

    They differ only through ties. With gaps, frequencies are taken where both genes are measured, and delta
    shrinks by the smaller of the two classes' measured shares.
    """
    nothing: Any = np.int32(0)
    above = below = seen = nothing
    for slot in range(len(tally)):
        difference, one = by_gene[up, slot] - by_gene[down, slot], tally[slot]
        above = np.int32(above + (one if difference > 0 else nothing))
        below = np.int32(below + (one if difference < 0 else nothing))
        seen = np.int32(seen + (one if difference == difference else nothing))
    seen_in, seen_out = seen % OUTSIDE, seen // OUTSIDE
    straight = above % OUTSIDE * seen_out - above // OUTSIDE * seen_in
    flipped = below // OUTSIDE * seen_in - below % OUTSIDE * seen_out
    return max(straight, flipped) / max(seen_in * n_out, seen_out * n_in, 1), flipped > straight


@kernel(_nrt=False)
def _insert(deltas: NDArray, partners: NDArray, shifts: NDArray, up: int, partner: int, delta: float) -> None:
    """Put a partner in its place in a gene's list, which is sorted by delta and then by the tie-break."""
    tie_break = abs(shifts[up] - shifts[partner // 2])
    for place in range(deltas.shape[1] - 1, -1, -1):
        held, rival = deltas[up, place], partners[up, place]
        if delta < held or (delta == held and tie_break <= abs(shifts[up] - shifts[rival // 2])):
            return
        if place + 1 < deltas.shape[1]:
            deltas[up, place + 1], partners[up, place + 1] = held, rival
        deltas[up, place], partners[up, place] = delta, partner
