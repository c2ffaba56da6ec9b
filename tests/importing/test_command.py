from tests.support.examples import examples_in, in_shell


def test_the_command_works_on_an_empty_folder_reports_bad_rows_and_repeats_nothing(embedded):
    (embedded.folder / "rows.csv").write_text("statement,risk,\x1b[2J\nFirst,,1\nSecond,R9,2\nThird,,x\n")
    first = embedded.run("import", "rows.csv", "--domain", "default", check=False)
    assert (first.returncode, first.stdout) == (1, "Imported 2 of 3 rows into default: 0 already there, 1 refused.\n")
    assert "rows.csv: line 3: risk:" in first.stderr
    assert "The column \\x1b[2J is kept as text" in first.stderr

    corrected = "statement,risk,\x1b[2J\nFirst,,1\nSecond,R2,2\nThird,,x\n"
    assert "Imported 1 of 3 rows into default: 2 already there" in embedded.run("import", "-", input=corrected).stdout

    for arguments, cause in [
        (["rows.csv", "--domain", "claims"], "There is no domain named 'claims'"),
        (["absent.csv"], "absent.csv: No such file"),
        (["rows.csv", "--as", "nobody"], "There is no account named 'nobody'"),
    ]:
        refused = embedded.run("import", *arguments, check=False)
        assert (refused.returncode, cause in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)


def test_the_manuals_session_prints_what_it_shows(embedded):
    (session,) = examples_in("importing.md", "console")
    (_, content), *steps = [step.split("\n", 1) for step in session.split("$ ")[1:]]
    (embedded.folder / "claims.csv").write_text(content)
    for command, shown in steps:
        printed = in_shell(embedded, command, check=False)
        assert sorted(printed.removeprefix("\ufeff").splitlines()) == sorted(shown.splitlines())
