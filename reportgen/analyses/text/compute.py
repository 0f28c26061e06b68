from reportgen.analyses.sample import Streams
from reportgen.analyses.text.options import Options
from reportgen.result import Result
from reportgen.table import Table


def compute(options: Options, table: Table, streams: Streams) -> Result:
    return Result()
