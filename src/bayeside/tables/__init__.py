"""Users' files and frames in; checked columns and spreadsheets out."""

from bayeside.tables.columns import column_kind as column_kind
from bayeside.tables.columns import find_column as find_column
from bayeside.tables.columns import find_label as find_label
from bayeside.tables.columns import is_yes_no as is_yes_no
from bayeside.tables.columns import label_column as label_column
from bayeside.tables.columns import numeric_column as numeric_column
from bayeside.tables.columns import yes_no_column as yes_no_column
from bayeside.tables.origin import where as where
from bayeside.tables.reading import as_frame as as_frame
from bayeside.tables.reading import read_table
from bayeside.tables.studies import Studies, read_studies

__all__ = ["Studies", "read_studies", "read_table"]
