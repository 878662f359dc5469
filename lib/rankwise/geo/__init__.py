"""Files of NCBI's Gene Expression Omnibus, as tables."""

from rankwise.geo.archive import fetch_annotations, find_file, is_accession, locate
from rankwise.geo.study import GeoStudy, read_geo

__all__ = ["GeoStudy", "fetch_annotations", "find_file", "is_accession", "locate", "read_geo"]
