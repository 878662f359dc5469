"""From the name of a data set to its files. Users reach these functions through `rankwise.datasets`."""

from rankwise.catalogue.fetching import at_hand as at_hand
from rankwise.catalogue.fetching import expand as expand
from rankwise.catalogue.fetching import fetch as fetch
from rankwise.catalogue.fetching import fetch_all as fetch_all
from rankwise.catalogue.fetching import files as files
from rankwise.catalogue.fetching import study_names as study_names
from rankwise.catalogue.names import STUDY_FILES as STUDY_FILES
from rankwise.catalogue.names import cohort_names as cohort_names
from rankwise.catalogue.names import entries as entries
from rankwise.catalogue.names import look_up as look_up
