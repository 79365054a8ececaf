"""Decodes Parquet for the library through the user's own pyarrow, so that the wheel need not carry 50 MB of libraries.

The extension calls this from the library's threads, each of which opens files of its own; see native/parquet.c.
"""

import pyarrow
import pyarrow.parquet


class File:
    def __init__(self, descriptor: int) -> None:
        # A file of Python's own would be read under the GIL.
        source = pyarrow.OSFile(f"/proc/self/fd/{descriptor}")
        self._file = pyarrow.parquet.ParquetFile(source, pre_buffer=False, page_checksum_verification=True)
        self._schema = self._file.schema_arrow
        footer = self._file.metadata
        self.group_rows = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
        if sum(self.group_rows) != footer.num_rows or min(self.group_rows, default=0) < 0:
            raise ValueError("its row groups do not add up to its rows")

    def read_schema(self) -> object:
        return pyarrow.Table.from_batches([], self._schema).__arrow_c_stream__()

    def read_group(self, group: int, columns: list[int] | None) -> object:
        names = None if columns is None else [self._schema.names[column] for column in columns]
        table = self._file.read_row_group(group, names, use_threads=False)
        table.validate()  # the library trusts the lengths and offsets
        # A name with a dot may also have brought a field of another column.
        return (table if names is None else table.select(names)).__arrow_c_stream__()
