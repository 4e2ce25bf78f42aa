import pytest

from bot.analysis.rank.quotations import measurement
from tests.work import change, digest_of, sections_of


@pytest.mark.parametrize(
    "body",
    [
        "The output was 40x wrong.",
        "This should be 2x faster.",
        "It is 10% slower but simpler.",
        "Increase the timeout from 30 s to 60 s.",
        "Adds a new 8x8 kernel for tiles.",
        "<!-- Say if it is 2x faster than before -->",
        "```\nit runs 3x faster than before\n```",
    ],
)
def test_a_number_that_is_no_gain_is_not_impact(body):
    assert measurement(change(1, "Rework the kernel", body=body)) is None


def test_a_speed_up_is_quoted_with_its_baseline():
    body = "It feels 2x faster here.\n\nMedian time drops from 3.0 ms to 1.4 ms. See the table."
    digest = digest_of([change(1, "Rework the kernel", body=body)])
    assert sections_of(digest)["Highlights"] == ["Rework the kernel. “Median time drops from 3.0 ms to 1.4 ms.”"]
