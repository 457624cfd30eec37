import json


def test_reading_options_reach_the_reader(kibun, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("k1,もち,01/02/2026 09:05,嬉しい\n", encoding="euc-jp")
    columns = ["--id-column", "1", "--author-column", "2", "--time-column", "3", "--text-column", "4"]
    kibun("import", path, "--no-header", *columns, "--encoding", "euc-jp", "--date-order", "dmy", "--timezone", "utc")
    post = json.loads(kibun("export", "posts", "--format", "jsonl", "--timezone", "UTC").stdout)
    assert (post["id"], post["text"], post["created_at"][:16]) == ("k1", "嬉しい", "2026-02-01T09:05")
    assert post["author"] is not None


def test_unknown_zone_names_the_option(kibun):
    assert "Give --timezone a name" in kibun("import", "a.csv", "--timezone", "Tokyo", fails=True).stderr
