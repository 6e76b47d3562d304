"""Small workbooks for the tests."""

import io
import zipfile

import xlsxwriter


def xlsx(hidden=(), **sheets):
    """Each sheet maps addresses to values, or to (value, number format)."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for address, cell in cells.items():
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(address, value, book.add_format({"num_format": code}))
            if name in hidden:
                sheet.hide()
            else:
                sheet.activate()
    return file.getvalue()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="List">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content,
        }
    )


def ods_row(*cells, repeat=1):
    return (
        f'<table:table-row table:number-rows-repeated="{repeat}">{"".join(cells)}</table:table-row>'
    )


def ods_cell(shown, value=None, repeat=1):
    kind = '"string"' if value is None else f'"float" office:value="{value}"'
    return (
        f'<table:table-cell table:number-columns-repeated="{repeat}" office:value-type={kind}>'
        f"<text:p>{shown}</text:p></table:table-cell>"
    )


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
