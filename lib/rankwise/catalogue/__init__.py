"""From the name of a data set to its files. Users reach these functions through `rankwise.datasets`."""

from rankwise.catalogue.fetching import at_hand, expand, fetch, fetch_all, files, study_names
from rankwise.catalogue.names import STUDY_FILES, cohort_names, entries, look_up

__all__ = [
    "STUDY_FILES",
    "at_hand",
    "cohort_names",
    "entries",
    "expand",
    "fetch",
    "fetch_all",
    "files",
    "look_up",
    "study_names",
]
