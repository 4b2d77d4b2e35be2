"""The fixture that watches the pages does see what it looks for."""


def test_an_error_and_a_request_are_both_noticed(browser, tmp_path):
    (tmp_path / "other.js").write_text("")
    (tmp_path / "page.html").write_text('<script src="other.js"></script><script>missing()</script>')
    error, request = browser.open(tmp_path / "page.html").complaints()
    assert "missing is not defined" in error
    assert request == (tmp_path / "other.js").as_uri()
