from reportgen.analyses.correlation.matrix import compute_matrix
from reportgen.analyses.correlation.options import Options
from reportgen.analyses.correlation.single_pair import compute_pair
from reportgen.analyses.sample import Streams
from reportgen.core.table import Table
from reportgen.result import Result


def compute(options: Options, table: Table, streams: Streams) -> Result:
    return compute_matrix(options, table, streams) if options.columns else compute_pair(options, table, streams)
