"""How a table is read: the keywords of `read_table`."""

from statewise.settings.kinds import NAMES, SWITCH, Setting, text

READING = (
    Setting("sequence", NAMES, "The column, or columns, that tell sequences apart."),
    Setting("time", NAMES, "The column, or columns, that order the rows."),
    Setting("columns", NAMES, "The columns to model. Default: all but ids, dates and row numbers."),
    Setting("wide", SWITCH, "Each row is a sequence, and time runs along it."),
    Setting("date_format", text("FORMAT"), "The format of dates that could be read in several ways, such as %d/%m/%y."),
    Setting("decimal", text("MARK", enum=[".", ","]), "The decimal mark, '.' or ',', where 1,234 could mean either."),
    Setting("encoding", text("NAME"), "The encoding of text that is not Unicode or Windows-1252."),
    Setting("sheet", text("NAME"), "The sheet of a workbook."),
)
