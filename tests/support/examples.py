import re

from tests.support.programs import CHECKOUT


def examples_in(page, language):
    """The fenced blocks of one page of the manual."""
    return re.findall(rf"^```{language}\n(.+?)^```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
