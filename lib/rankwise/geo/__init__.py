"""Files of NCBI's Gene Expression Omnibus, as tables."""

from rankwise.geo.archive import fetch_annotations as fetch_annotations
from rankwise.geo.archive import find_file as find_file
from rankwise.geo.archive import is_accession as is_accession
from rankwise.geo.archive import locate as locate
from rankwise.geo.study import GeoStudy as GeoStudy
from rankwise.geo.study import read_geo as read_geo
