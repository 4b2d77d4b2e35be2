"""Writes the workbooks beside it. It needs openpyxl and XlsxWriter, which store strings in different ways."""

import datetime
from pathlib import Path

import openpyxl
import xlsxwriter

HERE = Path(__file__).parent
ROWS = [("cơm ngon quá", 1), ("phòng\nbẩn", 0), ("=đẹp & <rẻ>", 1), ("xe tới trễ", 0)]


def write_plain():
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for text, label in [("text", "label"), *ROWS]:
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        sheet.append([cell, label])
    book.save(HERE / "plain.xlsx")


def write_decorated():
    """Notes first, a hidden sheet, a title, empty rows and columns, dates, two fonts in a cell and a formula."""
    with xlsxwriter.Workbook(HERE / "decorated.xlsx") as book:
        book.add_worksheet("Notes").write_column("A1", ["About these reviews", "They are made up"])
        hidden = book.add_worksheet("Old")
        hidden.hide()
        for row in range(3):
            hidden.write_row(row, 0, ["old text", "old label"])
        sheet = book.add_worksheet("Đánh giá")
        bold, day = book.add_format({"bold": True}), book.add_format({"num_format": "dd/mm/yyyy"})
        sheet.merge_range("B1:E1", "Reviews of March", bold)
        sheet.write_row("B3", ["Ngày", "Nội dung", None, "Nhãn"], bold)
        for row, (text, label) in zip((3, 4, 6, 7), ROWS, strict=True):
            sheet.write_datetime(row, 1, datetime.date(2024, 3, 1), day)
            sheet.write_rich_string(row, 2, text[:3], bold, text[3:])
            sheet.write_formula(row, 4, f"={label}*1", None, label)
        sheet.write_blank("XFD9", None, bold)


def write_two_tables():
    with xlsxwriter.Workbook(HERE / "two-tables.xlsx") as book:
        for name in ("train", "test"):
            sheet = book.add_worksheet(name)
            sheet.write_row("A1", ["text", "label"])
            sheet.write_column("A2", [f"{name} one", f"{name} two", f"{name} three", f"{name} four"])
            sheet.merge_range("B2:B3", "up")
            sheet.merge_range("B4:B5", "down")


def write_units():
    """Numbers that are shown with a unit, whose letters also stand for hours and days."""
    with xlsxwriter.Workbook(HERE / "units.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["source", "target"])
        sheet.write_column("A2", [text for text, _ in ROWS])
        sheet.write_column("B2", [7.5, 8, 9, 10], book.add_format({"num_format": r"0.0\ \h_D"}))


write_plain()
write_decorated()
write_two_tables()
write_units()
