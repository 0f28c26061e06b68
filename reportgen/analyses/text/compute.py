from reportgen.analyses.sample import Streams
from reportgen.analyses.text.options import Options
from reportgen.core.table import Table
from reportgen.result import Result


def compute(options: Options, table: Table, streams: Streams) -> Result:
    return Result()
