"""What databases, reference managers and other languages call the columns of a reference."""

ROLES = {
    "authors": "Authors",
    "year": "Year",
    "journal": "Journal",
    "volume": "Volume",
    "issue": "Issue",
    "pages": "Pages",
    "doi": "DOI",
    "pmid": "PubMed id",
    "type": "Type of reference",
}
# ruff: noqa: RUF001
NAMES = {
    "authors": "authors, author, authors,primary, author names, author full names, first authors, "
    "author(s), creator, creators, autor, autoren, autores, autori, auteur, auteurs, autorzy, "
    "yazar, yazarlar, автор, авторы, מחבר, מחברים, المؤلف, 作者, 著者, 저자",
    "year": "year, publication year, pub year, year of publication, published year, pubyear, jahr, "
    "año, ano, anno, année, jaar, rok, yıl, год, שנה, السنة, 年, 年份, 発行年, 연도, "
    "publication date, pubdate, date published",
    "journal": "journal, source title, publication title, periodical full, journal/book, "
    "journal name, journal title, secondary title, container title, pubtitle, booktitle, "
    "alternate title3, periodical abbrev, zeitschrift, revista, revue, rivista, tijdschrift, "
    "czasopismo, dergi, журнал, כתב עת, 期刊, 刊名, 雑誌名, 학술지",
    "volume": "volume, vol, journal volume",
    "issue": "issue, journal issue, number",
    "pages": "pages, start page, page start, first page, pagination",
    "doi": "doi, item doi, digital object identifier, doi link",
    "pmid": "pmid, pubmed id, pub med id, medline pmid",
    "type": "type, reference type, item type, type of reference, document type, publication type, "
    "ref type, content type, doctype, entrytype",
    "last page": "end page, page end, last page, other pages",
    "article number": "article number, art. no.",
}
"""The surest first. The last two only complete the pages."""
WEB_OF_SCIENCE = {
    "UT": "id",
    "TI": "title",
    "AB": "abstract",
    "AU": "authors",
    "PY": "year",
    "SO": "journal",
    "VL": "volume",
    "IS": "issue",
    "BP": "start page",
    "EP": "end page",
    "AR": "article number",
    "DI": "doi",
    "PM": "pmid",
    "DT": "document type",
    "PT": "publication type",
}
"""Its tables are headed by tags, among which `ID` holds keywords."""
SOURCES = {
    "central id": "Cochrane CENTRAL",
    "pui": "Embase",
    "nct number": "ClinicalTrials.gov",
    "eid": "Scopus",
    "ut (unique wos id)": "Web of Science",
    "journal/book": "PubMed",
}
"""Columns that only one database writes."""


def is_web_of_science(header: list[str]) -> bool:
    tags = {cell.upper() for cell in header}
    return "TI" in tags and len(tags & {"PT", "SO", "UT", "DI", "PY"}) > 1
