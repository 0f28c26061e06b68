from reportgen.analyses.composer import FULL_WIDTH, HALF_WIDTH, Composer, Parts
from reportgen.analyses.t_test.options import Options
from reportgen.document.blocks import Figure, Figures, PageTable
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings
from reportgen.document.wording import term
from reportgen.text import numerals


def parts(composer: Composer[Options]) -> Parts:
    options, y = composer.options, composer.variables[composer.options.y[-1]]
    group = composer.variables.get(options.group or "")
    arms = [group.level(arm) if group else composer.variables[arm].label for arm in composer.facts["arms"]]
    difference = composer.words.say("difference_axis") if len(arms) == 2 else ""
    main: tuple[Figure, ...]
    if options.design == "one_sample":
        main, tested = (composer.figure("values", y.axis, "", (FULL_WIDTH, 42)),), y.axis
    elif options.design == "paired":
        pairs = composer.figure("pairs", "", y.axis if options.group else y.unit, (HALF_WIDTH, 60), x_levels=arms)
        main, tested = (pairs, composer.figure("values", difference, "", (HALF_WIDTH, 60))), difference
    else:
        values = composer.figure("values", y.axis, group.heading if group else "")
        main, tested = (values, composer.figure("difference", difference, "")), term("standardised_deviation")
    diagnostics = (
        composer.figure("histogram", tested, term("rows")),
        composer.figure("qq", term("normal_quantile"), tested),
    )
    return Parts([Figures(main)], [_estimates(composer, arms), _tests(composer)], [Figures(diagnostics)])


def _estimates(composer: Composer[Options], titles: list[str]) -> PageTable:
    result, rows = composer.result, []
    effect, d = result.estimates[:2]
    for title, arm in zip(titles, composer.facts["arms"], strict=True):
        mean = result.estimate("group_mean", arm) if len(titles) == 2 else effect
        n, sd = (result.estimate(name, arm).value for name in ("n", "sd"))
        rows.append(
            [term("mean_of", label=title), *estimate_cells(mean), numerals.count(n), cell(numerals.significant, sd, 4)]
        )
    if len(titles) == 2:
        rows.append([term("difference_of", later=titles[1], earlier=titles[0]), *estimate_cells(effect), DASH, DASH])
    rows.append([term("cohens_d"), *estimate_cells(d), DASH, DASH])
    headings = [
        "",
        term("estimate"),
        term("se"),
        *interval_headings(composer.options.confidence),
        term("n"),
        term("sd"),
    ]
    return composer.table("estimates", headings, rows)


def _tests(composer: Composer[Options]) -> PageTable:
    t, ranks = composer.result.tests
    null, design = numerals.exact(composer.options.mu), composer.options.design
    return composer.tests_table(
        [
            (term(f"t_{t.method.replace(' ', '_').lower()}"), term(f"parameter_{design}"), null, t),
            (term(ranks.name), term("centre" if design == "one_sample" else "shift"), null, ranks),
        ]
    )
