"""Tables as people save them: CSV, spreadsheets, JSON Lines and Parquet."""

from workbench.data.tables.columns import Column
from workbench.data.tables.options import Role, TableOptions
from workbench.data.tables.reader import TABLE_SUFFIXES, read_table
from workbench.data.tables.table import Table

__all__ = ["TABLE_SUFFIXES", "Column", "Role", "Table", "TableOptions", "read_table"]
