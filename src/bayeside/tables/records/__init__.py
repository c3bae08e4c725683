"""Tables with a row for each patient, and the checks that every analysis of patients makes of them."""

from bayeside.tables.records.preparing import Records, Uses

__all__ = ["Records", "Uses"]
