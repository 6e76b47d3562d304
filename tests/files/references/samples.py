"""Two made-up papers, as each database would export them."""

from crowdsite.files.references.citation import Reference

TITLES = ["Tea and sleep in Malmö: a trial of 40% less caffeine", "Naps at work"]
ABSTRACT = "Forty adults drank tea daily for six weeks. Sleep was longer (p < 0.05)."
FIRST = Reference(
    ("Åberg, Eva", "Roy, Ben"),
    *("2021", "Journal of Rest", "4", "2", "10-19", "10.5555/tea_1", "900001", "journal article"),
)

SAMPLES = {
    "ovid.ris": f"""1.
TY  - JOUR
DB  - Ovid MEDLINE(R)
ID  - 900001
T1  - {TITLES[0]}
A1  - Åberg, Eva
A1  - Roy, Ben
Y1  - 2021//
N2  - {ABSTRACT}
JF  - Journal of Rest
JA  - J Rest
VL  - 4
IS  - 2
SP  - 10
EP  - 19
DO  - https://dx.doi.org/10.5555/tea_1
ER  -
NL  - J Rest

Link to the full text: https://example.org/1

2.
TY  - JOUR
DB  - Ovid MEDLINE(R)
T1  - Naps at work
ER  -
NL  - J Rest
""",
    "pubmed.nbib": """PMID- 900001
OWN - NLM
VI  - 4
IP  - 2
DP  - 2021 Mar 3
TI  - Tea and sleep in Malmö: a trial of 40% less
      caffeine
PG  - 10-19
LID - S0000(21)1 [pii]
LID - 10.5555/tea_1 [doi]
AB  - Forty adults drank tea daily for six weeks.
      Sleep was longer (p < 0.05).
FAU - Åberg, Eva
AU  - Åberg E
FAU - Roy, Ben
AU  - Roy B
PT  - Case Reports
TA  - J Rest
JT  - Journal of Rest
CIN - J Rest. 2021;4(3):30. PMID: 900009

PMID- 900002
TI  - Naps at work
""",
    "savedrecs.ciw": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Aberg, E
   Roy, B
AF Åberg, Eva
   Roy, Ben
TI Tea and sleep in Malmö: a trial of 40% less
   caffeine
SO Journal of Rest
DT Article; Proceedings Paper
ID TEA; SLEEP
AB Forty adults drank tea daily for six weeks.
   Sleep was longer (p < 0.05).
CR Lee A, 2001, J REST, V1, P1, DOI 10.5555/other
PY 2021
VL 4
IS 2
BP 10
EP 19
DI 10.5555/tea_1
PM 900001
UT WOS:1
ER

PT J
TI Naps at work
UT WOS:2
ER

EF
""",
    "savedrecs.txt": (
        "PT\tAU\tTI\tSO\tID\tAB\tPY\tVL\tIS\tBP\tEP\tDI\tPM\tUT\n"
        f"J\tÅberg, Eva; Roy, Ben\t{TITLES[0]}\tJournal of Rest\tTEA\t{ABSTRACT}\t2021\t4\t2"
        "\t10\t19\t10.5555/tea_1\t900001\tWOS:1\t\n"
        "J\t\tNaps at work\t\tTEA\t\t\t\t\t\t\t\t\tWOS:2\t\n"
    ),
    "refworks.txt": f"""RT Journal Article
SR Electronic(1)
A1 Åberg, Eva
A1 Roy, Ben
T1 {TITLES[0]}
JF Journal of Rest
YR 2021
VO 4
IS 2
SP 10
OP 19
AB Forty adults drank tea daily for six weeks.
Sleep was longer (p < 0.05).
DO 10.5555/tea_1
PMID 900001

RT Report
T1 Naps at work
""",
    "refworks.xml": f"""<?xml version="1.0" encoding="utf-8"?>
<refworks><reference><rt>Journal Article</rt><a1>Åberg, Eva</a1><a1>Roy, Ben</a1>
<t1>{TITLES[0]}</t1><jf>Journal of Rest</jf><yr>2021</yr><vo>4</vo><is>2</is><sp>10</sp><op>19</op>
<ab><![CDATA[{ABSTRACT}]]></ab><do>10.5555/tea_1</do><pmid>900001</pmid></reference>
<reference><t1>Naps at work</t1></reference></refworks>
""",
    "refworks.csv": (
        'Reference Type,"Authors, Primary",Title Primary,Periodical Full,Pub Year,Volume,Issue,'
        "Start Page,Other Pages,Abstract,DOI,PMID\n"
        f'Journal Article,"Åberg, Eva;Roy, Ben",{TITLES[0]},Journal of Rest,2021,4,2,10,19,'
        f"{ABSTRACT},doi:10.5555/tea_1,900001\n"
        "NA,NA,Naps at work,NA,NA,NA,NA,NA,NA,NA,NA,NA\n"
    ),
    "endnote.enw": f"""%0 Journal Article
%A Åberg, Eva
Roy, Ben
%T {TITLES[0]}
%J Journal of Rest
%D 2021
%V 4
%N 2
%P 10-19
%X {ABSTRACT}
%R 10.5555/tea_1
%M 900001
%W NLM

%0 Book
%T Naps at work
""",
    "endnote.xml": """<?xml version="1.0" encoding="UTF-8"?><xml><records><record>
<rec-number>1</rec-number><ref-type name="Journal Article">17</ref-type>
<contributors><authors><author><style face="normal">Åberg, Eva</style></author>
<author>Roy, Ben</author></authors><secondary-authors><author>Lee, A</author></secondary-authors>
</contributors><titles><title><style>Tea and sleep in </style><style face="italic">Malmö</style\
><style>: a trial of 40% less caffeine</style></title></titles>
<periodical><full-title>Journal of Rest</full-title></periodical><pages>10–19</pages>
<volume>4</volume><number>2</number><dates><year>2021</year></dates>
<accession-num>900001</accession-num><remote-database-provider>NLM</remote-database-provider>
<abstract>Forty adults drank tea daily for six weeks. Sleep was longer (p &lt; 0.05).\x0b</abstract>
<electronic-resource-num>10.5555/tea_1</electronic-resource-num></record>
<record><titles><title>Naps at work</title></titles></record></records></xml>
""",
    "library.bib": r"""Scopus
EXPORT DATE: 1 May 2024
@string{rest = "Journal of"}
@comment{Not a paper}

@ARTICLE{O'Key 2021,
  Author = {{\AA}berg, Eva and
            Roy, Ben},
  title = {{Tea and sleep in Malm{\"o}: a trial of 40\% less
            \emph{caffeine}}},
  journal = rest # " Rest",
  year = 2021, volume = "4", number = {2}, pages = {10--19},
  abstract = {Forty adults drank tea daily for six weeks. Sleep was longer (p $<$ 0.05).},
  funding = {One}, funding = {Two},
  doi = {10.5555/tea\_1}, pmid = {900001},
}
@misc{O'Key 2021, title = "Naps at work"}
""",
}
