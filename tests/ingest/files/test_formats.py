"""Every everyday way of saving the same posts gives the same posts."""

import csv
import gzip
import io
import json
import unicodedata
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from kibun.errors import KibunError
from kibun.ingest.files import read_table

HEADER = ["id", "created_at", "author", "text"]
ROWS = [
    ["1234567890123456789", "2026-01-02 09:05:00", "もちだ", "おみくじ大吉①～"],
    ["2", "2026-01-13 21:30:00", "髙橋", '雨だ, "つらい"\n帰りたい'],
    ["3", "2026-02-03 00:00:00", "sora", "NA"],
    ["4", "2026-03-25 12:00:00", "sora", "null"],
]
TIMES = [(1, 2, 0, 5), (1, 13, 12, 30), (2, 2, 15, 0), (3, 25, 3, 0)]
EXPECTED = [(row[0], datetime(2026, *time, tzinfo=UTC), row[2], row[3]) for row, time in zip(ROWS, TIMES, strict=True)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def parquet(records):
    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), data)
    return data.getvalue()


def zipped(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


TYPED = [[row[0], datetime.fromisoformat(row[1]), *row[2:]] for row in ROWS]
VARIANTS = {
    "plain.csv": delimited(lineterminator="\n"),
    "CAPITALS.CSV": delimited(),
    "cp932.csv": delimited().encode("cp932"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "utf16be.csv": ("\ufeff" + delimited()).encode("utf-16-be"),
    "semicolons.csv": "sep=;\n" + delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.tsv": delimited(delimiter="\t"),
    "no-extension": delimited(),
    "old-mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title.csv": delimited([["コメント"], ["出力日", "2026/4/1"], [], HEADER, *ROWS]),
    "empty-rows.csv": delimited([[""] * 4, HEADER, [], *ROWS[:2], [""] * 4, *ROWS[2:], [], []]),
    "padded-columns.csv": delimited([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "japanese.csv": delimited([["ＩＤ", " 投稿日時（JST） ", "ﾕｰｻﾞｰ名", "本文"], *ROWS]),
    "spelled.csv": delimited([["Id", "Published At", "Screen-Name", "Sentence"], *ROWS]),
    "joined.csv": delimited([HEADER, *ROWS[:2]]) + "\ufeff" + delimited([HEADER, *ROWS[2:]]),
    "totals.csv": delimited([HEADER, *ROWS, ["合計", "", "", ""]]),
    "code-fence.csv": f"```csv\n{delimited()}```\n",
    "float-ids.csv": delimited([HEADER, *([row[0] + ".0", *row[1:]] for row in ROWS)]),
    "decomposed-author.csv": delimited().replace("もちだ", unicodedata.normalize("NFD", "もちだ")),
    "day-and-time.csv": delimited(
        [["id", "日付", "時刻", "author", "text"], *([row[0], *row[1].split(), *row[2:]] for row in ROWS)]
    ),
    "posts.csv.gz": gzip.compress(delimited().encode("cp932")),
    "posts.zip": zipped("posts.csv", delimited()),
    "posts.jsonl": JSONL,
    "commented.jsonl": "// exported 2026-04-07\n" + JSONL,
    "lines.json": JSONL,
    "lines.gz": gzip.compress(JSONL.encode()),
    "array.json": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
    "numeric-ids.json": json.dumps([record | {"id": int(record["id"])} for record in RECORDS]),
    "wrapped.json": json.dumps({"meta": {"count": 4}, "data": RECORDS}, indent=0),
    "wrapped-deeper.json": json.dumps({"result": {"rows": RECORDS}}),
    "pandas.json": json.dumps({key: {str(n): record[key] for n, record in enumerate(RECORDS)} for key in HEADER}),
    "nested.json": json.dumps(
        [
            {"id": row[0], "user": {"screen_name": row[2]}, "record": {"createdAt": row[1], "text": row[3]}}
            for row in ROWS
        ]
    ),
    "posts.xlsx": workbook(表紙=[["調査"]], 投稿=[["一覧"], [], HEADER, *TYPED]),
    "posts.parquet": parquet([dict(zip(HEADER, row, strict=True)) for row in TYPED]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_clean_files_posts_and_keys(name, save, posts):
    found = posts(save(name, VARIANTS[name]))
    assert [(post.id, post.created_at, post.author, post.text) for post in found] == EXPECTED
    assert [post.key for post in found] == [post.key for post in posts(save("clean.csv", delimited()))]


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("name", ["cp932.csv", "array.json", "lines.gz", "posts.xlsx", "posts.parquet"])
@pytest.mark.parametrize("kind", [io.BytesIO, Pipe])
def test_nameless_file_object_is_read_and_left_open(name, kind, read, posts):
    texts = [row[3] for row in ROWS]
    stream = kind(VARIANTS[name])
    assert read(stream)[0] == texts
    assert not stream.closed
    assert [post.text for post in posts(kind(VARIANTS[name]))] == texts


def test_rows_expose_every_column_with_their_line(save):
    with read_table(save("a.csv", 'Tweet,Writer_Joy,Writer_Joy\n"一\n二",3.0,1\n三,0,2\n')) as table:
        rows = [(row.line, row.get(table.column("writer joy")), row.cells["Writer_Joy (2)"]) for row in table]
    assert rows == [(2, "3", "1"), (4, "0", "2")]


@pytest.mark.parametrize(
    "lines",
    [
        ["[速報] 地震", '"引用', "a, b", "a\u2028b\x0cc"],
        ["comment, please", "雨だ", "晴れだ", "雪だ"],
        ["はい, そうです", "いいえ, 違います"],
        ["{笑}", "text"],
    ],
)
def test_plain_text_is_one_post_a_line_whatever_it_holds(lines, save, read):
    assert read(save("posts.txt", "\r\n".join(lines))) == (lines, "")


def test_first_line_that_may_be_a_header_or_a_post_is_reported(save, read):
    path = save("a.txt", "感想\n楽しい\n")
    texts, notes = read(path)
    assert texts == ["楽しい"]
    assert "--no-header" in notes
    assert read(path, no_header=True) == (["感想", "楽しい"], "")


def test_table_of_one_column_keeps_commas_and_empty_cells(save, read):
    assert read(save("a.csv", 'text\n雨, つらい\n""\n\n晴れ\n'))[0] == ["雨, つらい", "", "晴れ"]


def test_table_without_a_header_is_read_by_column_number(save, read):
    path = save("a.tsv", "p1\t0\t出張\np2\t1\t朝食\np3\t\t\n")
    assert read(path, no_header=True, text_column="3")[0] == ["出張", "朝食", ""]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.json", "a.jsonl"])
def test_empty_file_has_no_rows(name, save, read):
    assert read(save(name, ""))[0] == []


def test_other_sheets_with_posts_are_named_and_can_be_chosen(save, read):
    path = save("a.xlsx", workbook(一月=[["本文"], ["寒い"]], 二月=[["本文"], ["雪_x000D_\nだ"]]))
    texts, notes = read(path)
    assert texts == ["寒い"]
    assert "--sheet to read '二月'" in notes
    assert read(path, sheet="二月") == (["雪\r\nだ"], "")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "投稿,コメント\na,b\n", {}, "'投稿', 'コメント' could be the text.*--text-column"),
        ("a.csv", "番号,回答\n1,b\n", {}, "it has '番号', '回答'.*--text-column"),
        ("a.txt", "区分\t回答\n1\tb\n", {}, "--text-column"),
        ("a.csv", "text\na\n", {"time_column": "when"}, "no column 'when'.*--time-column"),
        ("a.json", '[{"text": "a"},\n{"text": }]', {}, "line 2"),
        ("a.json", '[{"text": "a"}', {}, "expecting ','"),
        ("a.jsonl", "one\ntwo\n", {}, "line 1 has invalid JSON"),
        ("a.gz", gzip.compress(JSONL.encode())[:-20], {}, "cut short"),
        ("a.xlsx", VARIANTS["posts.xlsx"][:500], {}, "cut short"),
        ("a.xlsx", zipped("xl/workbook.xml", "<"), {}, "as an Excel workbook"),
        ("a.xlsx", VARIANTS["posts.xlsx"], {"sheet": "三月"}, "no sheet '三月'"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "Save it as plain .xlsx"),
        ("a.parquet", VARIANTS["posts.parquet"][:-10], {}, "as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_unreadable_file_gives_the_cause(name, content, options, message, save, read):
    with pytest.raises(KibunError, match=message):
        read(save(name, content), **options)


def test_missing_file_and_folder_give_the_cause(tmp_path, read):
    with pytest.raises(KibunError, match=r"Cannot read .*nowhere\.csv"):
        read(tmp_path / "nowhere.csv")
    with pytest.raises(KibunError, match="is a folder"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "rows", "text_column"),
    [
        ("posts/live-chat.tsv", 14_073, "text"),
        ("posts/video-comments.tsv", 16_716, "text"),
        ("wrime/dev.tsv", 1_200, "Sentence"),
        ("english/semeval2018/E-c-En-dev.txt", 886, "Tweet"),
    ],
)
def test_real_file_is_read_whole(name, rows, text_column, corpora):
    with read_table(corpora / name) as table:
        assert (sum(1 for _ in table), table.text_column, table.notes()) == (rows, text_column, [])
