"""Join a sample sheet to the samples of a matrix."""

from dataclasses import replace

import pandas as pd

from rankwise import tables
from rankwise.checks import listing, repeats
from rankwise.expression.samples import Samples
from rankwise.files import PathLike
from rankwise.tables.names import r_name


def join_sheet(found: Samples, path: PathLike, name_column: str = "", in_its_order: bool = False) -> Samples:
    """Add the columns of a sample sheet to the facts. Its `name_column`, if it has one, names the samples."""
    samples = found.expression.index
    sheet = tables.read_about(path, samples)
    named = tables.called(sheet.columns, name_column)
    column, names = tables.join(sheet, samples, besides=set(sheet.columns) - set(named or sheet.columns))
    headed = [name for name in sheet.columns if name != column and sheet.headings[name]]
    added = sheet.texts(headed).set_axis(pd.Index(names, name="sample")).drop("", errors="ignore")
    if added.index.has_duplicates:
        raise ValueError(f"{sheet.name} repeats the sample {repeats(added.index)}. Keep one row for each.")
    unmeasured, unlisted = added.index.difference(samples), samples.difference(added.index)
    notes = [*found.notes, *sheet.notes]
    if len(unmeasured) and len(unlisted):
        raise ValueError(
            f"{sheet.name} lists {listing(unmeasured)}, which {found.name} lacks, and does not list "
            f"{listing(unlisted)}. Spell the names alike in both, or remove the extra rows from the sheet."
        )
    if len(unmeasured):
        notes.append(f"These samples are in {sheet.name} but were not measured: {listing(unmeasured)}.")
    if replaced := tables.called(found.facts, *added):
        notes.append(f"The columns {listing(replaced)} were taken from {sheet.name}, not from {found.name}.")
    order = added.index.drop(unmeasured).append(unlisted) if in_its_order else samples
    facts = found.facts.drop(columns=replaced).reindex(order).join(added.reindex(order, fill_value=""))
    # Where R renamed the samples, the sheet has their true names.
    true_names = {
        name: typed for name, typed in zip(names, sheet.text(column), strict=True) if name == r_name(typed)
    }
    facts = facts.rename(true_names)
    expression = found.expression.reindex(order).set_axis(facts.index)
    return replace(
        found, expression=expression, facts=facts, files=[*found.files, sheet.path], notes=tuple(notes)
    )
