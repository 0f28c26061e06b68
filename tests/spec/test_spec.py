import pytest

import reportgen
from reportgen.execution.preparation import Request, prepare


def plan_of(spec):
    planner = prepare(spec, Request()).planner
    return planner.plan(planner.whole)


def problems_of(path):
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.run(path)
    assert not (path.parent / "reports").exists()
    return caught.value.problems


def test_every_problem_is_listed_at_once_with_its_line_and_the_nearest_name(project):
    spec = project("""
        titel: Sales
        datasets:
          d:
            path: data.csv
            columns:
              x: {lable: Spend}
              yy: {unit: EUR}
          e: dta.csv
        analyses:
          m:
            type: regression
            data: d
            y: y
            x: xx
            confidense: 0.9
          t: {type: t_tset, data: d, y: y, alternative: grater}
          r:
            type: correlation
            data: d
            x: x
            x: x
            y: y
            confidence: 95
          n: {type: text, body: "{{ mm.rows }}"}
        output: {formats: [htm]}
    """)
    expected = [
        (1, "'title'"), (6, "'label'"), (7, "'y'"), (8, "'data.csv'"), (14, "'x'"), (15, "'confidence'"),
        (16, "'t_test'"), (16, "'greater'"), (21, "line 20"), (23, "0.95"), (24, "'m'"), (25, "'html'"),
    ]  # fmt: skip
    found = problems_of(spec)
    assert [(problem.file, problem.line) for problem in found] == [(str(spec), line) for line, _ in expected]
    for problem, (_, hint) in zip(found, expected, strict=True):
        assert hint in str(problem)


@pytest.mark.parametrize(
    ("analysis", "says"),
    [
        ("{type: regression, x: x}", "`y` is required"),
        ("{type: regression, y: y, x: y}", "already this analysis's `y`"),
        ("{type: regression, y: g, x: x}", "should hold numbers, but has 'a'"),
        ("{type: regression, y: y, x: x, predict: {y: 1}}", "`predict` cannot name 'y'"),
        ("{type: regression, y: y, x: x, predict: {x: nan}}", "needs a number"),
        ("{type: regression, y: y, x: x, data: other}", "no dataset 'other'"),
        ("{type: t_test, y: y, group: x}", "has 6"),
        ("{type: t_test, y: y, group: g, alternative: less}", "which level of 'g' comes first"),
        ("{type: t_test, y: y, subject: g}", "Add `group`"),
        ("{type: t_test, y: [x, x]}", "lists 'x' twice"),
        ("{type: t_test, y: y, mu: [1]}", "not a list"),
        ("{type: correlation, x: x}", "`y` is required"),
        ("{type: correlation, x: x, y: y, rho0: 1}", "below 1"),
        ("{type: correlation, x: x, y: y, resamples: 1000000000}", "at most 1,000,000"),
        ("{type: correlation, columns: [x, y], group: g}", "for one pair"),
        ("{type: text, body: '{{ a b }}'}", "not a valid template"),
        ("{type: text, body: '{% for a in [1] %}{% endfor %}'}", "cannot loop"),
        ("{y: y}", "has no type"),
        ("regression", "has no type"),
        ("{type: describe, columns:[x]}", "space after the colon"),
        ("{type: t_test, y: y, mu: 1,5}", "comma after '1'"),
        ("{type: t_test, y: y, mu: '1,5'}", "no comma"),
        ("{type: regression, y: y, x: x, predict: {x: 1,500}}", "cuts off '500'"),
        ("{type: describe, title: Größe, data}", "cuts off 'data'"),
        ("{type: correlation, x: x, y: y, method: 'pearson, kendall'}", "brackets"),
    ],
)
def test_a_mistake_gets_one_message_that_names_it(project, analysis, says):
    (problem,) = problems_of(project(f"datasets: {{d: data.csv}}\nanalyses:\n  a: {analysis}".replace(":[x]", ":x")))
    assert says in str(problem)
    assert problem.line


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("", 1, "empty"),
        ("- a\n- b", 1, "not a report spec"),
        ("title: a\nanalyses:\n\tm: {}", 3, "tab"),
        ("title: a\nsubtitle: Sales: 2024", 2, "quotes"),
        ("title: a\ndatasets: {d: data.csv\nanalyses: {}", 2, "brackets"),
        ('datasets:\n  d: "C:\\Users\\data.csv"', 2, "backslash"),
        ("title: a\nsubtitle: " + "long " * 99 + "\x07", 2, "control character"),
        ("```yaml\ntitle: a\n```", 1, "backticks"),
        ("title: a\n---\ntitle: b", 2, "one spec"),
        ("title: a\ndatasets: {d: {columns: {x: {unit: %}}}}", 2, "starts with '%'"),
        ('datasets:\n  d:\n    where: "net sales" > 2', 3, "around SQL"),
        ("datasets:\n  d:\n    where: ! (x > 2)", 3, "write NOT"),
        ("title: !Urgent news", 1, "tag"),
        ("title: " + "[" * 50_000, 1, "nest"),
        ("a: &a [*a]", 1, "nested"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(25)),
            None,
            "unfolds",
        ),
        ("title: " + "x" * 1_000_000, None, "larger than"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unreadable_yaml_is_refused_with_its_line(project, text, line, says):
    (problem,) = problems_of(project(text))
    assert says in str(problem)
    assert line in (None, problem.line)


def test_scalars_take_their_type_from_the_schema(project, tmp_path):
    (tmp_path / "odd.csv").write_text("NO,010,10:30\n1,2,3\n2,4,1\n3,7,2\n")
    spec = project("""
        title: 2024
        confidence: 9e-1
        datasets: {d: odd.csv}
        analyses:
          1.50: {type: correlation, columns: [NO, 010, 10:30], method: pearson, seed: 010}
    """)
    plan = plan_of(spec)
    (task,) = plan.tasks
    assert (plan.heading.title, task.name, task.options.columns) == ("2024", "1.50", ("NO", "010", "10:30"))
    assert (task.options.confidence, task.options.seed, task.options.method) == (0.9, 10, ("pearson",))


def with_missing(project, codes):
    return project(f"datasets:\n  d:\n    path: data.csv\n    missing: {codes}\nanalyses: {{a: {{type: describe}}}}")


@pytest.mark.parametrize(
    ("codes", "says"),
    [("-99, -999", "brackets"), ("-99,-999", "brackets"), ("none, 99", "brackets"), ("[-200,0]", "-200.0")],
)
def test_missing_codes_that_would_be_misread_are_refused(project, codes, says):
    (problem,) = problems_of(with_missing(project, codes))
    assert says in str(problem)
    assert problem.line == 4


@pytest.mark.parametrize(
    ("codes", "read"),
    [
        ("-200,0", ("-200,0",)),
        ("[-200, 0]", ("-200", "0")),
        ("[99,999]", ("99", "999")),
        ("[8,9]", ("8", "9")),
        ("['Jan 1, 1900']", ("Jan 1, 1900",)),
        ("unsure, refused", ("unsure, refused",)),
    ],
)
def test_missing_codes_that_are_clear_are_kept(project, codes, read):
    assert prepare(with_missing(project, codes), Request()).spec.datasets["d"].missing == read


def test_empty_entries_in_braces_are_no_stray_commas(project):
    spec = project("""
        title: !!str 2024
        datasets: {d: data.csv}
        analyses: {a: {type: describe, title: , group: }}
        batch: {each: {north, south}}
    """)
    assert list(prepare(spec, Request()).spec.settings.batch.each) == ["north", "south"]


def test_merge_keys_and_an_analysis_override_what_is_beneath(project):
    spec = project("""
        confidence: 0.8
        datasets: {d: data.csv}
        analyses:
          a: &base {type: t_test, y: y, mu: 1}
          b: {mu: 2, <<: *base, confidence: 0.99}
    """)
    assert [(task.options.mu, task.options.confidence) for task in plan_of(spec).tasks] == [
        (1, 0.8),
        (2, 0.99),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_saved_on_windows(project, tmp_path, encoding):
    text = "title: Größe in Zürich\r\ndatasets: {d: .\\data.csv}\r\nanalyses: {a: {type: describe}}\r\n"
    (tmp_path / "windows.yaml").write_bytes(text.encode(encoding))
    assert plan_of(tmp_path / "windows.yaml").heading.title == "Größe in Zürich"


def test_a_dict_has_its_problems_placed_by_key():
    with pytest.raises(reportgen.InputError, match=r"spec\.analyses\.a\.colums: Unknown key"):
        reportgen.run({"analyses": {"a": {"type": "describe", "colums": "x"}}}, data={"d": {"x": [1]}})


def test_extends_merges_a_spec_underneath_with_its_own_paths(project, tmp_path):
    (tmp_path / "sub").mkdir()
    project(
        "title: Base\nauthor: Us\ndatasets: {d: data.csv}\n"
        "analyses: {a: {type: t_test, y: y, mu: 1}, b: {type: describe}}",
        "base.yaml",
    )
    child = "extends: ../base.yaml\ntitle: Child\ndatasets: {d: {where: x > 2}}\nanalyses: {a: {mu: 2}, b: }"
    plan = plan_of(project(child, "sub/child.yaml"))
    assert (plan.heading.title, plan.heading.author) == ("Child", "Us")
    assert [(task.options.mu, task.table.row_count) for task in plan.tasks] == [(2, 4)]


def test_a_problem_in_an_extended_spec_is_placed_there(project):
    base = project("datasets: {d: data.csv}\nanalyses: {a: {type: t_test, y: yy}}", "base.yaml")
    assert [(each.file, each.line) for each in problems_of(project("extends: base.yaml"))] == [(str(base), 2)]
    assert "without end" in str(problems_of(project("extends: spec.yaml"))[0])
