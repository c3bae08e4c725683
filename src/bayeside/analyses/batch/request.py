"""Every row of a table of results."""

from pydantic import Field

from bayeside.report.document import Document
from bayeside.requests.asking import NonInferiority
from bayeside.requests.findings import measured_prior
from bayeside.requests.tabular import ReadsATable
from bayeside.requests.typed import Number, Numbers
from bayeside.requests.workspace import Workspace


class Batch(ReadsATable):
    positional = ("file",)
    example = {"file": "bcg.csv", "measure": "RR", "threshold": [0.8], "out": "answers.csv"}

    file: str = Field(description="A table with a row for each result: counts, means, estimates or printed text.")
    out: str | None = Field(None, description="Save the table with its answers to this .csv, .xlsx or .parquet file.")
    measure: str | None = Field(None, description="HR, OR, RR, IRR, RD, IRD, MD, SMD or VE, if no column gives it.")
    prior: str | None = Field(None, description="A prior for every row, in clinical units, as 'LogNormal(0, 0.35)'.")
    treated_prior: str | None = Field(None, description="A prior for each treated arm, in place of one on the effect.")
    control_prior: str | None = Field(None, description="A prior for each control arm.")
    threshold: Numbers = Field([], description="A value that matters, which gets a column. Can be repeated.")
    level: Number = Field(0.95, description="The probability inside the credible interval.")
    better: str | None = Field(None, description="'lower' or 'higher': the side of each threshold to report.")
    noninferiority: NonInferiority = None
    reference: Number | None = Field(None, description="The null value for rows of one arm.")

    def run(self, workspace: Workspace) -> Document:
        from bayeside.analyses.batch.description import describe_reanalysis
        from bayeside.reanalysis.table import Asked, reanalyse
        from bayeside.tables.loading import read_cells
        from bayeside.tables.results.rows import read_results

        source = workspace.read(self.file)
        asked = Asked(self.threshold, self.level, self.better, self.reference, self.noninferiority)
        priors = (
            measured_prior(self.prior, workspace),
            measured_prior(self.treated_prior, workspace, "treated_prior"),
            measured_prior(self.control_prior, workspace, "control_prior"),
        )
        out = None if self.out is None else workspace.write(self.out)
        with workspace.progress("Rows") as advance:
            cells = read_cells(source, self.sheet)
            table = read_results(cells, self.measure, self.column, self.decimal, self.where, self.meant)
            result = reanalyse(table, asked, priors, out, advance)
        return describe_reanalysis(result, saved_as=out.name if out else None)
