"""Every row of a table of results."""

from pydantic import Field

from bayeside.report.document import Document
from bayeside.study.asking import NonInferiority
from bayeside.study.findings import Text, measured_prior
from bayeside.study.request import Request
from bayeside.study.typed import Number, Numbers
from bayeside.study.workspace import Workspace


class Batch(Request):
    positional = ("file",)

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
    column: list[str] = Field([], description="A column by its role, as treated_events=deaths. Can be repeated.")
    sheet: Text | None = Field(None, description="The Excel sheet, by name or by number; the first if left out.")
    decimal: str | None = Field(None, description="'.' or ',': the file's decimal mark, if 1.234 could be either.")

    def run(self, workspace: Workspace) -> Document:
        from bayeside.reanalysis.table import Asked, reanalyse
        from bayeside.report.reanalysis import describe_reanalysis
        from bayeside.tables.reading import read_cells

        source = workspace.read(self.file)
        asked = Asked(self.threshold, self.level, self.better, self.reference, self.noninferiority)
        prior, treated, control = (
            measured_prior(text, workspace) for text in (self.prior, self.treated_prior, self.control_prior)
        )
        priors = prior, treated, control
        out = None if self.out is None else workspace.write(self.out)
        with workspace.progress("Rows") as advance:
            cells = read_cells(source, self.sheet)
            result = reanalyse(cells, asked, priors, self.measure, self.column, self.decimal, out, advance)
        return describe_reanalysis(result, saved_as=out.name if out else None)
