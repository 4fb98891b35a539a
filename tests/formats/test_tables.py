"""Tables as people save them: the same answer, or a message that names the cause."""

import gzip
import shlex

import pytest
from helpers import SAMPLES, failure, knn, lines, output

TABLE = lines("width,height,kind/1.5,1.25,pear/1.75,9.5,pear/8.5,1.5,red apple/9.25,9.5,red apple")
QUERIES, ANSWERS = lines("width,height/2.5,8.5/8.25,2.5"), lines("pear/red apple")


def without_header(text):
    return text.partition("\n")[2]


SAVED_AS = {
    "plain": lambda text: text,
    "no header": without_header,
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal commas without a header": lambda text: without_header(text).replace(",", "\t").replace(".", ","),
    "spaces": lambda text: text.replace("red apple", '"red apple"').replace(",", "   "),
    "padded": lambda text: text.replace(",", " , "),
    "quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "title": lambda text: "Orchard survey 2024,,\n\n" + text,
    "title without a header": lambda text: "Orchard survey\n" + without_header(text),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "no-break spaces": lambda text: text.replace(",", "\u00a0,").replace("red apple", "red\u00a0apple"),
    "spaces after quotes": lambda text: text.replace("red apple", '"red apple" ').replace("1.5,", '"1.5" ,'),
    "comments": lambda text: "# Orchard, site A, v2\n#\n" + text.replace("\n", "\n# checked\n"),
    "numpy's header": lambda text: "# " + text,
    "joined files": lambda text: text.replace("\n8.", f"\n\ufeff{text.splitlines()[0]}\n8."),
    "bars": lambda text: text.replace(",", "|"),
    "capital header": lambda text: text.replace("width", "WIDTH"),
}


@pytest.fixture
def train(tmp_path):
    def arguments(text, command="classify"):
        (tmp_path / "train.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return command, "--train", tmp_path / "train.csv", "-k", 1

    return arguments


@pytest.mark.parametrize("saved", SAVED_AS)
def test_either_table_may_be_saved_any_way(train, saved):
    assert output(*train(SAVED_AS[saved](TABLE)), stdin=QUERIES) == ANSWERS
    assert output(*train(TABLE), stdin=SAVED_AS[saved](QUERIES)) == ANSWERS


@pytest.mark.parametrize(
    "queries",
    [
        "height,note,width/8.5,x,2.5/2.5,y,8.25",
        "2.5,8.5,?/8.25,2.5,?",
        "2.5,8.5,/8.25,2.5,",
        "width,height,kind/2.5,8.5,/8.25,2.5,",
        "2.5 8.5/8.25 2.5",
    ],
)
def test_query_columns_match_by_name_or_position(train, queries):
    assert output(*train(TABLE), stdin=lines(queries)) == ANSWERS


def test_the_label_column_is_found_named_or_chosen(train):
    done = knn(*train(lines("A,0,5.5/B,9,6")), stdin="8,5\n")
    assert done.stdout == "B\n"
    assert "the label is column 1" in done.stderr
    table = lines("y,who,x/7,ann,0/8,bob,9")
    assert output(*train(table, "regress"), "--label", "y", "--ignore", 2, stdin="x\n8\n") == "8\n"
    assert output(*train(TABLE), stdin="") == output(*train(TABLE), stdin="width,height\n") == ""


def rows(spelling, count=30):
    """`{n}` counts the rows, `{c}` is the class 0 or 1, and `{x}` and `{y}` are measurements."""
    fields = (
        {"n": n + 1, "c": n % 2, "x": n % 2 * 9 + n * 7 % 5 + 0.5, "y": n * 3 % 11 + 0.25}
        for n in range(count)
    )
    return "/".join(
        spelling.format(
            **own, word="ab"[own["c"]], key=own["n"] * 7919 % 1000 + 50000, kind="uvw"[own["n"] % 3]
        )
        for own in fields
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("x,y,c/1,2,A/3,,B/5,6,A", "line 3, column 2 ('y'): the cell is empty"),
        ("1,2,A/3,NA,B/5,6,A", "line 2, column 2: 'NA' marks a missing value"),
        (
            "?,?,A/3,4,B/5,6,A",
            "line 1, column 1: '?' marks a missing value, and values are missing in column 2 too",
        ),
        ("1,2,A/3,4,?/5,6,B", "but if such a word is a value, --keep 3"),
        ("1,2,A/3,4/5,6,A", "line 2, column 3: the row has 2 cells"),
        ("1,A/3,4,B/5,6,A", "line 1: the row has 2 cells"),
        ("1,2,A/3,4,B,9/5,6,A", "line 2, column 4: the row has 4 cells"),
        ("1,x,A/3,4,B/5,6,A", "line 1, column 2: expected a number, found 'x'"),
        ("x,A/3,B/5,A", "line 1, column 1: expected a number"),
        ("1,2,1/3,4,2/5,6,many", "line 3, column 3: expected a number, found 'many'"),
        ("red,2,A/blue,4,B", "the label is not certain: it may be column 1 or column 3"),
        ("1,200;A/2,500;B", "the comma in '1,200' could mark decimals or thousands"),
        ("940\tA/1.020\tB", "the point in '1.020' could mark decimals or thousands"),
        ("1,5;2.5;A/2;3;B", "has a decimal comma, but '2.5' at line 1, column 2 has a point"),
        ('1,2,"A/3,4,B', "line 1: the quotes do not pair up"),
        ("1,1e200,A/3,4,B", "out of range"),
        ("x,y,c", "no data rows"),
        ("1,pear/2,fig/3,Pear", "line 3, column 2: 'Pear' and 'pear' may be one value"),
        ("w,h,class/1 cm,2,A/3 cm,4,B", "column 1 ('w') holds numbers with a sign or a unit, such as '1 cm'"),
        ("day,h,class/2024-01-05,2,A/2024-02-01,4,B", "column 1 ('day') holds dates or times"),
        (rows("{key},{x},{word}"), "column 1 holds integers that all differ, like an identifier"),
        (rows("name{n},{x},{c}"), "column 1 is nearly unique text"),
        (rows("name{n},{x},{y}"), "is nearly unique text"),
        (rows("{c},{x},{y}"), "it may be column 1; name it with --label, or predict the measurements"),
        (rows("{c},{x},0"), "it may be column 1; name it with --label"),
        (rows("{x},{y}"), "column 2 holds measurements, not classes: --regress"),
        ("code,x,y,kind/" + rows("{c},{x},{y},{word}"), "column 1 ('code') is the label under another name"),
        ("0,1,label\n" + "1.5,2.5,A\n" * 12, "--header or --no-header"),
        ("region,2019,2020/north,1500,2100/south,900,2500/east,40,70", "--header or --no-header"),
        ("450,550,650,variety/0.1,0.5,0.2,leaf/0.3,0.3,0.4,soil", "--header or --no-header"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_or_doubtful_table_is_refused_with_its_cause(train, table, message):
    assert message in failure(*train(lines(table)), stdin="1,2\n")


def test_labels_differ_by_case_under_keep_but_never_by_unicode_form(train):
    assert output(*train(lines("1,a/5,A")), "--keep", 2, stdin="4\n") == "A\n"
    assert output(*train(lines("1,\u00e9/2,e\u0301/3,b")), "-k", 3, stdin="3\n") == "\u00e9\n"


@pytest.mark.parametrize(
    ("table", "note"),
    [
        ("label,x,blank/" + rows("{c},{x},0"), "the label is column 1 ('label'); 2 features"),
        (
            "x,色,类别/" + rows("{x},{kind},{c}"),
            "the label is column 3 ('类别'); 2 features, with text in column 2",
        ),
        (
            rows("{n},{x},{y},{c}"),
            "the label is column 4; 2 features; not features, being identifiers: column 1",
        ),
        (rows("{n},{x},{y},{word}", 6), "identifiers: column 1"),
        (",x,y,kind/" + rows("{key},{x},{y},{word}", 3), "identifiers: column 1"),
        *(
            (f"x,{name},y,kind/" + rows("{x},{key},{y},{word}", 4), f"identifiers: column 2 ('{name}')")
            for name in ("id", "User ID", "patient_id", "PassengerId", "编号")
        ),
        ("acid,valid,kind/" + rows("{key},{y},{word}"), "2 features"),
        (
            '"len" "wid" "kind"/' + rows('"{key}" {x} {y} "{word}"', 4),
            "2 features; not features, being identifiers: column 1",
        ),
        ("x,nothing,y,kind/" + rows("{x},,{y},{word}"), "2 features; not used: column 2 ('nothing')"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_certain_needs_no_option(table, note):
    done = knn("evaluate", "-k", 1, stdin=lines(table))
    assert done.returncode == 0
    assert note in done.stderr


def test_one_message_gives_all_the_options_that_are_needed(train):
    table = lines("who,age,sex,again,bought/" + rows("name{n},{x},{kind},{word},{c}") + "/zed,?,u,a,0")
    assert "Try:" not in failure("evaluate", stdin=table)  # as the label is not certain
    message = failure("evaluate", "--label", "bought", stdin=table)
    assert message.endswith("Try: --ignore who,again --missing drop\n")
    options = shlex.split(message.partition("Try: ")[2])
    assert "30 rows" in output("evaluate", "--label", "bought", *options, stdin=table)


def test_the_column_that_the_queries_lack_is_the_label(train):
    table = lines("id,won,kind,x/" + rows("{n},{c},{kind},{x}"))
    done = knn(*train(table), "--csv", stdin=lines('id,x,kind/007,0.5,u/"=a,b",12.5,new'))
    assert done.stdout == lines('id,won/007,0/"\'=a,b",1')
    assert "1 cell of a category that the other table lacks" in done.stderr
    assert "measurements, not classes" in failure(*train(table), stdin=lines("id,won,kind/1,0,u"))


def test_keep_and_features_override_what_was_detected(train):
    table = lines(rows("{n},{y},{word}"))
    assert output(*train(table), stdin="3.25\n") == "b\n"
    assert output(*train(table), "--keep", 1, stdin="3,3.25\n") == "b\n"
    assert output(*train(table), "--features", 1, stdin="3\n") == "a\n"
    assert output(*train(table), "--features", "1-2", stdin="29,0.5\n") == "a\n"
    assert output(*train(lines("a,region/1,EU/2,EU/9,NA")), "--keep", "region", stdin="8\n") == "NA\n"


@pytest.mark.parametrize(
    ("table", "options", "queries", "answers"),
    [
        ("a,code/1,038.1/9,038.10/20,007.1", "", "a/1/9/20", "038.1/038.10/007.1"),
        ("a,code/1,2/2,2.0/9,3", "", "a/2", "2"),
        ("kg;Art/940;klein/1.950;gross", "--decimal comma", "kg/1.020/1.900", "klein/gross"),
        ("kg;Art/940,5;klein/1.950;gross", "", "kg/1.020/1.900", "klein/gross"),
        ('kg,kind/940.5,small/"1,950",large', "", 'kg/"1,900.5"', "large"),
        ("450,550,variety/0.1,0.5,leaf/0.3,0.3,soil", "--header", "550,450/0.5,0.1", "leaf"),
        ("1 2 3/2024/x,kind/1,a/9,b", "--skip 2", "5/6/x/8", "b"),
        (f'x,note,kind/1,{"long " * 99999},a/9,"two\nlines",b', "--ignore note", "x/8", "b"),
        (
            "size,dose,kind/1,0.3,low/8,0.30000000000000004,high",
            "--scale zscore",
            "size,dose/1.1,0.30000000000000004",
            "low",
        ),
        ("x,c,class/1,u,a/?,u,b/9,v,c/2,v,d/6,,e", "--missing impute", "x,c/4,u/?,/6,u", "b/b/e"),
        ("x,c,class/1,u,a/?,u,b/9,v,c/2,v,d/6,,e", "--missing drop", "x,c/1.6,U/,v", "a/?"),
    ],
    ids=lambda value: value[:24],
)
def test_awkward_tables_give_the_right_answers(train, table, options, queries, answers):
    assert output(*train(lines(table)), *options.split(), stdin=lines(queries)) == lines(answers)


def test_probabilities_and_csv_for_means(train):
    arguments = *train(lines("x,kind/1,a/2,b/2,c/2,c")), "-k", 2, "--probabilities", "--radius", 5
    assert output(*arguments, stdin="1\n50\n") == lines(
        "query,kind,a,b,c/1,a,0.5,0.16666666666666666,0.3333333333333333/2,?,,,"
    )
    assert output("regress", "--csv", stdin=lines("1 1 1 1/0 -2.5/0")) == lines("query,prediction/1,-2.5")


def test_gzip_and_other_encodings(train, tmp_path):
    assert output(*train(gzip.compress(TABLE.encode())), stdin=gzip.compress(QUERIES.encode())) == ANSWERS
    for encoding in ("gbk", "utf-16"):
        table = TABLE.replace("pear", "梨").encode(encoding)
        assert f"--encoding {encoding}" in failure(*train(table))
        assert output(*train(table), "--encoding", encoding, stdin=QUERIES.encode(encoding)) == lines(
            "梨/red apple"
        )


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"PK\x03\x04\x14", "workbook"),
        (b"PAR1\x15", "Parquet"),
        (b"% iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1\n", "ARFF"),
        (b"+1 1:0.5 3:-1\n-1 2:1 3:1\n", "LIBSVM"),
        (b"\x1f\x8b\x08", "gzip data is damaged"),
    ],
)
def test_other_kinds_of_file_are_named(start, kind):
    assert kind in failure("evaluate", stdin=start)


def test_mismatched_queries_and_commands_are_named(train):
    assert "stdin: line 1: the column 'height'" in failure(*train(TABLE), stdin="width,depth\n1,2\n")
    assert "expected 3 columns, or 2" in failure(*train(TABLE), stdin="1,2,3,4\n")
    assert "needs -k" in failure("classify", "--train", SAMPLES / "birds.csv", status=2)
    assert "knn classify --train TABLE" in failure("classify", SAMPLES / "birds.csv")
    assert (
        "swamps the others"
        in knn("classify", "--train", SAMPLES / "birds.csv", "-k", 1, SAMPLES / "sightings.csv").stderr
    )


def test_each_table_may_have_its_own_encoding(tmp_path):
    for encoding in ("utf-8", "cp1252"):
        (tmp_path / encoding).write_bytes(lines("state,x/Goiás,1").encode(encoding))
    for first, second, options, advice in [
        ("utf-8", "cp1252", [], "--query-encoding cp1252"),
        ("utf-8", "cp1252", ["--encoding", "cp1252"], "--query-encoding cp1252 in its place"),
        ("cp1252", "utf-8", ["--encoding", "cp1252"], "--query-encoding utf-8 too"),
    ]:
        arguments = "closest", "--points", tmp_path / first, tmp_path / second, "-k", 1
        assert advice in failure(*arguments, *options)
        printed = output(*arguments, "--encoding", first, "--query-encoding", second)
        assert printed.endswith("\nGoiás,1,Goiás,0\n")
