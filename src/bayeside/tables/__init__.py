"""Users' files and frames in, a `Reading` out; spreadsheets out. Nothing is analysed here."""

from bayeside.tables.columns import column_kind as column_kind
from bayeside.tables.columns import find_column as find_column
from bayeside.tables.columns import find_label as find_label
from bayeside.tables.columns import is_yes_no as is_yes_no
from bayeside.tables.columns import label_column as label_column
from bayeside.tables.columns import numeric_column as numeric_column
from bayeside.tables.columns import yes_no_column as yes_no_column
from bayeside.tables.ledger import read_table
from bayeside.tables.origin import where as where
from bayeside.tables.reading import Reading
from bayeside.tables.results.studies import Studies, read_studies

__all__ = ["Reading", "Studies", "read_studies", "read_table"]
