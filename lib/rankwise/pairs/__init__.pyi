from .evotsp import EvoTSP as EvoTSP
from .panel import PairPanel as PairPanel
from .ranks import within_sample_ranks as within_sample_ranks
from .saved import load_rules as load_rules
from .saved import save_rules as save_rules
from .tsp import KTSP as KTSP
from .tsp import TSP as TSP
from .tst import TST as TST
